/* The table of reserved columns. */
#include "types/metadata_columns.h"

#include <strings.h>

static const struct reserved_column {
    int32_t id;
    type_kind kind;
    const char *name;
    bool required;
    bool selectable;
} reserved_columns[] = {
    {FIELD_ID_FILE, TYPE_STRING, "_file", true, true},
    {FIELD_ID_POS, TYPE_LONG, "_pos", true, true},
    {FIELD_ID_DELETED, TYPE_BOOLEAN, "_deleted", true, true},
    {FIELD_ID_SPEC_ID, TYPE_INT, "_spec_id", true, true},
    {FIELD_ID_PARTITION, TYPE_UNKNOWN, "_partition", false, true},
    {FIELD_ID_DELETE_FILE_PATH, TYPE_STRING, "file_path", true, false},
    {FIELD_ID_DELETE_POS, TYPE_LONG, "pos", true, false},
    {FIELD_ID_DELETE_ROW, TYPE_UNKNOWN, "row", false, false},
    {FIELD_ID_CHANGE_TYPE, TYPE_STRING, "_change_type", true, false},
    {FIELD_ID_CHANGE_ORDINAL, TYPE_INT, "_change_ordinal", false, false},
    {FIELD_ID_COMMIT_SNAPSHOT_ID, TYPE_LONG, "_commit_snapshot_id", false, false},
    {FIELD_ID_ROW_ID, TYPE_LONG, "_row_id", false, true},
    {FIELD_ID_LAST_UPDATED_SEQUENCE_NUMBER, TYPE_LONG, "_last_updated_sequence_number", false, true},
};

bool metadata_column_by_id(int32_t id, field *column)
{
    for (size_t i = 0; i < COUNT_OF(reserved_columns); i++) {
        const struct reserved_column *reserved = &reserved_columns[i];
        if (reserved->id == id) {
            *column = (field){id, reserved->name, type_of(reserved->kind), reserved->required};
            return true;
        }
    }
    return false;
}

bool metadata_column_by_name(const char *name, field *column)
{
    for (size_t i = 0; i < COUNT_OF(reserved_columns); i++)
        if (reserved_columns[i].selectable && strcasecmp(reserved_columns[i].name, name) == 0)
            return metadata_column_by_id(reserved_columns[i].id, column);
    return false;
}
