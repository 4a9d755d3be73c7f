/* The columns whose ids the spec reserves. */
#ifndef SERAC_TYPES_METADATA_COLUMNS_H
#define SERAC_TYPES_METADATA_COLUMNS_H

#include "arrow/data_type.h"

enum {
    FIELD_ID_FILE = 2147483646,
    FIELD_ID_POS = 2147483645,
    FIELD_ID_DELETED = 2147483644,
    FIELD_ID_SPEC_ID = 2147483643,
    FIELD_ID_PARTITION = 2147483642,
    FIELD_ID_DELETE_FILE_PATH = 2147483546,
    FIELD_ID_DELETE_POS = 2147483545,
    FIELD_ID_DELETE_ROW = 2147483544,
    FIELD_ID_CHANGE_TYPE = 2147483543,
    FIELD_ID_CHANGE_ORDINAL = 2147483542,
    FIELD_ID_COMMIT_SNAPSHOT_ID = 2147483541,
    FIELD_ID_ROW_ID = 2147483540,
    FIELD_ID_LAST_UPDATED_SEQUENCE_NUMBER = 2147483539,
    FIELD_ID_LAST_UNRESERVED = 2147483447,
};

/* Each gives false when there is no such column. The types of _partition and of row depend on the table, and are given
 * as unknown. By name, which ignores case, only the columns that a scan can select are found: _file, _pos, _deleted,
 * _spec_id, _partition, _row_id and _last_updated_sequence_number. */
bool metadata_column_by_id(int32_t id, field *column);
bool metadata_column_by_name(const char *name, field *column);

#endif
