/* Which store serves which scheme. */
#include "base/text.h"
#include "io/store.h"

static const struct {
    const char *scheme;
    const store_type *type;
} schemes[] = {
    {"", &local_store},
    {"file", &local_store},
};

const store_type *store_for_scheme(slice scheme)
{
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (text_is_word(scheme, schemes[i].scheme))
            return schemes[i].type;
    }
    return NULL;
}
