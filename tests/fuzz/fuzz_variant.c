/* Variants, as their metadata followed by their value. What is accepted must be JSON. */
#include <stdlib.h>

#include "arrow/variant.h"
#include "base/json.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    variant_metadata keys;
    if (!variant_metadata_parse(slice_of(data, size), &keys))
        return 0;
    size_t metadata_size = keys.count ? (size_t)(keys.keys.data + keys.keys.size - data) : MIN(size, 3);
    buffer text = {0};
    if (variant_append_json(&text, slice_of(data, metadata_size),
                            slice_of(data + metadata_size, size - metadata_size))) {
        json_error_t problem;
        int flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;
        json_t *json = json_loadb((const char *)text.data, text.size, (size_t)flags, &problem);
        if (!json && json_error_code(&problem) != json_error_null_byte_in_key)
            abort();
        json_decref(json);
    }
    buffer_free(&text);
    return 0;
}
