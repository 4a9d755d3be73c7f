/* The casts that are spelled as functions, such as int(x). */
#include "sql/functions/function.h"

#define CAST_FUNCTION(name) #name, "any", .expansion = "CAST(_1 AS " #name ")", .spelling = "$1"

const sql_function sql_cast_functions[] = {
    {CAST_FUNCTION(boolean)},   {CAST_FUNCTION(tinyint)},
    {CAST_FUNCTION(smallint)},  {CAST_FUNCTION(int)},
    {CAST_FUNCTION(bigint)},    {CAST_FUNCTION(float)},
    {CAST_FUNCTION(double)},    {CAST_FUNCTION(decimal)},
    {CAST_FUNCTION(string)},    {CAST_FUNCTION(binary)},
    {CAST_FUNCTION(date)},      {CAST_FUNCTION(time)},
    {CAST_FUNCTION(timestamp)}, {0},
};
