/* A compiled date pattern: the steps that java.time's DateTimeFormatter would take. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_PATTERN_H
#define SERAC_SQL_FUNCTIONS_TIME_PATTERN_H

#include "sql/functions/time/moments.h"

#define MODIFIED_JULIAN_1970 40587

typedef enum pattern_field {
    FIELD_ERA,
    FIELD_YEAR,
    FIELD_YEAR_OF_ERA,
    FIELD_QUARTER,
    FIELD_MONTH,
    FIELD_DAY_OF_YEAR,
    FIELD_DAY,
    FIELD_WEEK_OF_MONTH,
    FIELD_WEEKDAY,
    FIELD_JULIAN_DAY,
    FIELD_HALF_DAY, /* the first of the time of day */
    FIELD_HOUR,
    FIELD_HOUR_FROM_1,
    FIELD_HALF_DAY_HOUR,
    FIELD_HALF_DAY_HOUR_FROM_1,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANOS,
    FIELD_OFFSET, /* also of every step that needs a zone */
    PATTERN_FIELDS,
} pattern_field;

typedef enum step_kind {
    STEP_LITERAL,
    STEP_OPTIONAL, /* the next `size` steps */
    STEP_NUMBER,
    STEP_TWO_DIGIT_YEAR,
    STEP_FRACTION,
    STEP_NAME,
    STEP_OFFSET,
    STEP_GMT_OFFSET,
    STEP_ZONE_ID,
    STEP_ZONE_NAME,
} step_kind;

typedef enum sign_style {
    SIGN_NEVER,
    SIGN_IF_NEGATIVE,
    SIGN_IF_WIDE, /* a plus too, when the number has more than `least` digits */
} sign_style;

typedef struct pattern_step {
    step_kind kind;
    pattern_field field;
    size_t least; /* digits; or of an offset, the parts after its hours */
    size_t most;
    size_t size; /* of a number, the digits to leave for the numbers of fixed width right after it */
    sign_style sign;
    bool in_full;
    slice text;            /* a literal, or what stands for an offset of zero */
    const char *separator; /* of an offset's parts */
} pattern_step;

struct date_pattern {
    slice text;
    LIST(pattern_step) steps;
};

/* The name of a value of a field that has names; empty when the field has no such value. */
slice pattern_name(const pattern_step *step, int64_t number);

#endif
