#include "metadata/file_mark.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "codec/codec.h"
#include "io/location.h"

#define CHECKSUM_DIGITS 8
#define VERSION_POSITION 14
#define MARKED_VERSION '8'

static void write_checksum(char *digits, const table_metadata *table)
{
    char text[CHECKSUM_DIGITS + 1];
    uint32_t checksum = codec_crc32(codec_crc32(0, slice_from_string(table->uuid)), location_key(table->location));
    (void)snprintf(text, sizeof text, "%08" PRIx32, checksum);
    memcpy(digits, text, CHECKSUM_DIGITS);
}

void file_mark_apply(char uuid[UUID_TEXT_SIZE], const table_metadata *table)
{
    if (!table->uuid)
        return;
    write_checksum(uuid, table);
    uuid[VERSION_POSITION] = MARKED_VERSION;
}

static bool starts_with_uuid(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; shape[i]; i++) {
        if (shape[i] == '-' ? text[i] != '-' : !text[i] || !strchr("0123456789abcdef", text[i]))
            return false;
    }
    return true;
}

const char *file_name_uuid(const char *location)
{
    const char *slash = strrchr(location, '/');
    for (const char *at = slash ? slash + 1 : location; *at; at++) {
        if (starts_with_uuid(at))
            return at;
    }
    return NULL;
}

slice imported_file_key(const char *location)
{
    const char *uuid = strstr(location, IMPORTED_COPY_INFIX) ? file_name_uuid(location) : NULL;
    bool is_copy = uuid && text_starts_with(uuid + UUID_TEXT_SIZE - 1, IMPORTED_COPY_INFIX);
    return is_copy ? slice_of(uuid + CHECKSUM_DIGITS, UUID_TEXT_SIZE - 1 - CHECKSUM_DIGITS) : location_key(location);
}

file_mark file_mark_read(const char *location, const table_metadata *table)
{
    const char *uuid = file_name_uuid(location);
    if (!uuid || uuid[VERSION_POSITION] != MARKED_VERSION)
        return FILE_UNMARKED;
    char own[CHECKSUM_DIGITS] = {0};
    if (table->uuid)
        write_checksum(own, table);
    return memcmp(uuid, own, CHECKSUM_DIGITS) == 0 ? FILE_MARKED_OWN : FILE_MARKED_OTHER;
}
