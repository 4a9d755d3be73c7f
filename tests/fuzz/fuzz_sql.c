/* SQL scripts: the tokenizer of each dialect, and a type, a literal, an expression and a query from each token on.
 * Statements are not run, since they could name any file or host. */
#include "fuzz/fuzz.h"
#include "sql/literal.h"
#include "sql/syntax/tree.h"
#include "sql/types.h"

#define TRIED_TOKENS 40

static void parse_from(sql_parser in)
{
    serac_error error;
    const data_type *type;
    buffer text = {0};
    sql_parser again = in;
    if (sql_parse_type(&in, &type, &error) == SERAC_OK) {
        sql_append_type(&text, &in, type, true);
        sql_append_duckdb_type(&text, type);
        again = in;
    } else {
        type = type_of(TYPE_STRING);
    }
    sql_literal literal;
    value item;
    bool found = false;
    if (sql_accept_literal(&again, true, &literal, &found, &error) == SERAC_OK && found)
        (void)sql_literal_as(in.arena, &literal, type, true, &item, &found, &error);
    buffer_free(&text);
}

static void parse_tree_from(sql_parser in)
{
    serac_error error;
    const syntax_expr *expr;
    const syntax_relation *query;
    sql_parser again = in;
    (void)syntax_parse_expression(&in, &expr, &error);
    (void)syntax_parse_query(&again, &query, &error);
}

static void read_script(arena *scratch, const char *script, bool is_spark)
{
    (void)sql_script_is_complete(script, is_spark);
    sql_token_list tokens = {0};
    size_t offset = sql_skip_separators(script, 0);
    if (sql_tokenize(scratch, script, is_spark, &offset, &tokens, &(serac_error){0}) != SERAC_OK)
        return;
    for (size_t i = 0; i < MIN(tokens.count, TRIED_TOKENS); i++) {
        sql_parser in = {scratch, script, &tokens.items[i], is_spark};
        parse_from(in);
        if (is_spark)
            parse_tree_from(in);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena scratch = {0};
    const char *script = arena_string(&scratch, slice_of(data, size));
    read_script(&scratch, script, true);
    read_script(&scratch, script, false);
    arena_free(&scratch);
    return 0;
}
