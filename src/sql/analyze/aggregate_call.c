/* What follows an aggregate's arguments: DISTINCT, IGNORE NULLS, WITHIN GROUP, FILTER and OVER. */
#include "sql/analyze/analyzer.h"
#include "sql/lower/lower.h"

serac_status add_sort_key(sql_builder *in, const syntax_order *written, const sql_expr *key, sql_sort_keys *keys,
                          serac_error *error)
{
    if (!sql_type_is_orderable(key->type) || key->type->refinement == REFINED_CALENDAR)
        return fail_at(in->analyzer, written->key->offset, error, SERAC_INVALID, "cannot sort by a value of type %s",
                       sql_type_text(key->type).text);
    note_use(key);
    /* DuckDB puts the nulls inside an array or a struct last. */
    if (type_is_nested(key->type)) {
        const sql_expr *nested = key;
        TRY(SQL_CALL(in, "sort_key", &key, error, nested));
        TRY(respell(in->arena, &key, (sql_spelling){"$1", &nested, 1}, error));
    }
    TRY_ALLOC(list_push(in->arena, keys, (sql_sort_key){key, written->descending, written->nulls_first}), error);
    return SERAC_OK;
}

static serac_status find_window(const name_scope *scope, const syntax_window **window, serac_error *error)
{
    const syntax_select *select = scope->select;
    for (size_t steps = 0; (*window)->reference; steps++) {
        const syntax_window *found = NULL;
        for (size_t i = 0; select && i < select->windows.count; i++) {
            if (!is_same_name(select->windows.items[i]->name, (*window)->reference))
                continue;
            if (found)
                return fail(error, SERAC_INVALID, "the window %s is defined twice", found->name);
            found = select->windows.items[i];
        }
        if (!found || steps > select->windows.count)
            return fail(error, SERAC_INVALID, "the window %s is not defined", (*window)->reference);
        *window = found;
    }
    return SERAC_OK;
}

static serac_status amount_text(sql_builder *in, const char *format, const sql_expr *amount, const char **text,
                                serac_error *error)
{
    buffer spelled = {0};
    buffer_append_string(&spelled, format);
    buffer_append_byte(&spelled, '(');
    sql_lower_constant(&spelled, amount->type, &amount->constant);
    buffer_append_byte(&spelled, ')');
    TRY_ALLOC(*text = buffer_finish(&spelled, in->arena), error);
    return SERAC_OK;
}

/* A RANGE frame adds its amount to the one key. */
static serac_status read_range_amount(sql_builder *in, const sql_expr *amount, sql_window *window, const char **text,
                                      serac_error *error)
{
    if (window->order.count != 1)
        return fail(error, SERAC_INVALID, "a RANGE frame with an amount needs exactly one key in ORDER BY");
    const data_type *key = window->order.items[0].key->type;
    type_refinement unit = amount->type->refinement;
    if (type_is_dated(key) && (unit == REFINED_YEAR_MONTH || unit == REFINED_DAY_TIME)) {
        if (type_has_zone(key) && in->environment->zone)
            return fail(error, SERAC_UNSUPPORTED, "a RANGE frame over timestamps is supported in the zone UTC alone");
        return amount_text(in, unit == REFINED_YEAR_MONTH ? "to_months" : "to_microseconds", amount, text, error);
    }
    if (key->kind == TYPE_DATE && amount->type->kind == TYPE_INT)
        return amount_text(in, "to_days", amount, text, error);
    bool are_intervals = sql_type_is_interval(key) && unit == key->refinement;
    bool is_castable = sql_type_is_numeric(amount->type) || amount->type->kind == TYPE_STRING;
    if (!are_intervals && !(sql_type_is_numeric(key) && is_castable))
        return fail(error, SERAC_INVALID, "a RANGE frame over a key of type %s cannot take an amount of type %s",
                    sql_type_text(key).text, sql_type_text(amount->type).text);
    value item = amount->constant;
    if (!are_intervals)
        TRY(sql_cast_value(in->environment, in->arena, amount->type, key, amount->constant, &item, error));
    TRY(sql_constant(in, key, item, &amount, error));
    return amount_text(in, "", amount, text, error);
}

static bool has_amount(frame_edge edge)
{
    return edge == FRAME_PRECEDING || edge == FRAME_FOLLOWING;
}

static serac_status read_frame(sql_builder *in, const syntax_window *written, sql_window *window, serac_error *error)
{
    const sql_expr *amounts[2] = {0};
    window->unit = written->unit;
    for (size_t i = 0; i < 2; i++) {
        window->edges[i] = written->edges[i];
        if (!has_amount(written->edges[i]))
            continue;
        TRY(analyze_constant(in->analyzer, written->amounts[i], "a frame's amount", &amounts[i], error));
        const data_type *type = amounts[i]->type;
        /* DuckDB takes no negative amount. */
        if (type_is_number(type) && value_compare(type, &amounts[i]->constant, &VALUE_DECIMAL(0)) < 0) {
            TRY(SQL_CALL(in, "negative", &amounts[i], error, amounts[i]));
            window->edges[i] = written->edges[i] == FRAME_PRECEDING ? FRAME_FOLLOWING : FRAME_PRECEDING;
        }
        if (amounts[i]->kind != EXPR_CONSTANT || (written->unit == FRAME_ROWS && type != type_of(TYPE_INT)))
            return fail(error, SERAC_INVALID, "a ROWS frame's amount must be an INT");
        TRY(written->unit == FRAME_ROWS ? amount_text(in, "", amounts[i], &window->amounts[i], error)
                                        : read_range_amount(in, amounts[i], window, &window->amounts[i], error));
    }
    /* DuckDB refuses to spell a frame that is always empty with CURRENT ROW. */
    for (size_t i = 0; i < 2 && written->unit == FRAME_ROWS; i++) {
        if (window->edges[i] == FRAME_CURRENT_ROW && window->edges[1 - i] == (i ? FRAME_FOLLOWING : FRAME_PRECEDING)) {
            window->edges[i] = window->edges[1 - i];
            window->amounts[i] = "0";
        }
    }
    int order = (int)window->edges[0] - (int)window->edges[1];
    if (order == 0 && amounts[0] && amounts[1] && sql_type_same(amounts[0]->type, amounts[1]->type)) {
        order = value_compare(amounts[0]->type, &amounts[0]->constant, &amounts[1]->constant);
        order = window->edges[0] == FRAME_PRECEDING ? -order : order;
    }
    bool is_reversed = order > 0 && (amounts[0] && amounts[1] && window->edges[0] == window->edges[1]);
    if (is_reversed || window->edges[0] == FRAME_UNBOUNDED_FOLLOWING || window->edges[1] == FRAME_UNBOUNDED_PRECEDING)
        return fail(error, SERAC_INVALID, "a frame cannot start after it ends");
    if (written->unit == FRAME_RANGE && window->order.count == 0 &&
        (window->edges[0] != FRAME_UNBOUNDED_PRECEDING || window->edges[1] != FRAME_UNBOUNDED_FOLLOWING))
        return fail(error, SERAC_INVALID, "a RANGE frame needs ORDER BY");
    return SERAC_OK;
}

static serac_status read_window(sql_builder *in, const name_scope *scope, const syntax_window *written, unsigned flags,
                                sql_window *window, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    const sql_expr *key;
    TRY(find_window(scope, &written, error));
    for (size_t i = 0; i < written->partition.count; i++) {
        size_t offset = written->partition.items[i]->offset;
        TRY(analyze_expr(analyzer, scope, written->partition.items[i], &key, error));
        TRY(forbid(analyzer, key, HOLDS_WINDOW, "PARTITION BY", offset, error));
        TRY(need_orderable(analyzer, key, "PARTITION BY", offset, error));
        TRY_ALLOC(list_push(in->arena, &window->partition, key), error);
    }
    for (size_t i = 0; i < written->order.count; i++) {
        TRY(analyze_expr(analyzer, scope, written->order.items[i].key, &key, error));
        TRY(forbid(analyzer, key, HOLDS_WINDOW, "a window's ORDER BY", written->order.items[i].key->offset, error));
        TRY(add_sort_key(in, &written->order.items[i], key, &window->order, error));
    }
    if (!(flags & SQL_NEEDS_ORDER))
        return written->unit == FRAME_NONE ? SERAC_OK : read_frame(in, written, window, error);
    if (window->order.count == 0)
        return fail(error, SERAC_INVALID, "this function's window needs ORDER BY");
    bool is_running = written->unit == FRAME_ROWS && written->edges[0] == FRAME_UNBOUNDED_PRECEDING &&
                      written->edges[1] == FRAME_CURRENT_ROW;
    if (written->unit != FRAME_NONE && (!is_running || flags & SQL_IGNORES_NULLS))
        return fail(error, SERAC_INVALID, "this function's window takes no frame");
    return SERAC_OK;
}

serac_status analyze_aggregation(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                                 unsigned flags, const sql_aggregation **result, serac_error *error)
{
    static const syntax_modifiers none;
    const syntax_modifiers *written = tree->modifiers ? tree->modifiers : &none;
    const char *name = tree->name.parts[tree->name.count - 1];
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    sql_aggregation *aggregation;
    TRY_ALLOC(*result = aggregation = arena_new(in.arena, sql_aggregation, 1), error);
    if (analyzer->text.expansion && analyzer->text.expansion->aggregation)
        *aggregation = *analyzer->text.expansion->aggregation;
    if (flags & SQL_WINDOW_ONLY && !written->window && !aggregation->window)
        return fail(error, SERAC_INVALID, "%s is a window function, so it needs OVER", name);
    if (flags & SQL_WINDOW_ONLY && (written->distinct || written->filter))
        return fail(error, SERAC_INVALID, "%s takes neither DISTINCT nor FILTER", name);
    if (written->nulls != NULLS_UNSPECIFIED && !(flags & SQL_IGNORES_NULLS))
        return fail(error, SERAC_INVALID, "%s takes neither IGNORE NULLS nor RESPECT NULLS", name);
    if (written->within_group.count > 0 && !(flags & SQL_WITHIN_GROUP))
        return fail(error, SERAC_INVALID, "%s takes no WITHIN GROUP", name);
    if (written->window && written->distinct)
        return fail(error, SERAC_UNSUPPORTED, "a window function cannot take DISTINCT, as in Spark");
    aggregation->distinct |= written->distinct;
    aggregation->ignores_nulls |= written->nulls == NULLS_IGNORED;

    unsigned forbidden = HOLDS_WINDOW | (written->window ? 0 : HOLDS_AGGREGATE);
    for (size_t i = 0; i < written->within_group.count; i++) {
        const syntax_order *order = &written->within_group.items[i];
        sql_sort_key key = {NULL, order->descending, order->nulls_first};
        TRY(analyze_expr(analyzer, scope, order->key, &key.key, error));
        TRY(forbid(analyzer, key.key, forbidden, "WITHIN GROUP", order->key->offset, error));
        TRY_ALLOC(list_push(in.arena, &aggregation->order, key), error);
    }
    if (written->filter) {
        const sql_expr *filter;
        TRY(analyze_predicate(analyzer, scope, written->filter, forbidden | HOLDS_VOLATILE, "FILTER", &filter, error));
        if (aggregation->filter)
            TRY(SQL_CALL(&in, "and", &filter, error, aggregation->filter, filter));
        aggregation->filter = filter;
    }
    if (!written->window)
        return SERAC_OK;
    sql_window *window;
    TRY_ALLOC(aggregation->window = window = arena_new(in.arena, sql_window, 1), error);
    return read_window(&in, scope, written->window, flags, window, error);
}

/* ---- Spelling. */

static void append_edge(buffer *out, sql_analyzer *analyzer, const syntax_window *written, size_t side)
{
    static const char *const edges[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                        "UNBOUNDED FOLLOWING"};
    const sql_expr *amount;
    if (has_amount(written->edges[side])) {
        if (analyze_expr(analyzer, &(name_scope){0}, written->amounts[side], &amount, NULL) == SERAC_OK)
            sql_expr_append_name(out, analyzer->environment, amount);
        else
            out->failed = true;
    }
    buffer_append_string(out, edges[written->edges[side]]);
}

static void append_frame(buffer *out, sql_analyzer *analyzer, const syntax_window *written, const char *name,
                         unsigned flags, const sql_spelling *call)
{
    bool is_lag = is_same_name(name, "lag");
    if ((is_lag || is_same_name(name, "lead")) && call->count > 1 && call->args[1]->kind == EXPR_CONSTANT) {
        int64_t rows = is_lag ? -call->args[1]->constant.integer : call->args[1]->constant.integer;
        buffer_printf(out, "ROWS BETWEEN %" PRId64 " FOLLOWING AND %" PRId64 " FOLLOWING", rows, rows);
    } else if (written->unit != FRAME_NONE) {
        buffer_append_string(out, written->unit == FRAME_ROWS ? "ROWS BETWEEN " : "RANGE BETWEEN ");
        append_edge(out, analyzer, written, 0);
        buffer_append_string(out, " AND ");
        append_edge(out, analyzer, written, 1);
    } else if (written->order.count == 0) {
        buffer_append_string(out, "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING");
    } else {
        bool counts_rows = flags & SQL_NEEDS_ORDER && !is_same_name(name, "cume_dist");
        buffer_printf(out, "%s BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", counts_rows ? "ROWS" : "RANGE");
    }
}

static void append_keys(buffer *out, const sql_environment *environment, const sql_window *window)
{
    for (size_t i = 0; i < window->partition.count; i++) {
        buffer_append_string(out, i ? ", " : "PARTITION BY ");
        sql_expr_append_name(out, environment, window->partition.items[i]);
        buffer_append_string(out, i + 1 < window->partition.count ? "" : " ");
    }
    for (size_t i = 0; i < window->order.count; i++) {
        const sql_sort_key *key = &window->order.items[i];
        buffer_append_string(out, i ? ", " : "ORDER BY ");
        sql_expr_append_name(out, environment, key->key);
        buffer_printf(out, " %s NULLS %s%s", key->descending ? "DESC" : "ASC", key->nulls_first ? "FIRST" : "LAST",
                      i + 1 < window->order.count ? "" : " ");
    }
}

serac_status spell_aggregation(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree, unsigned flags,
                               const sql_aggregation *aggregation, const sql_expr **call, serac_error *error)
{
    const syntax_window *window = tree->modifiers ? tree->modifiers->window : NULL;
    if (!window && !aggregation->distinct && !aggregation->filter)
        return SERAC_OK;
    const char *plain;
    TRY(expr_name(analyzer, *call, &plain, error));
    if (window)
        TRY(find_window(scope, &window, error));
    buffer text = {0};
    int head = (int)strcspn(plain, "(") + (strchr(plain, '(') != NULL);
    bool adds_distinct = aggregation->distinct && strncmp(plain + head, "DISTINCT ", strlen("DISTINCT ")) != 0;
    buffer_printf(&text, "%.*s%s%s", head, plain, adds_distinct ? "DISTINCT " : "", plain + head);
    if (aggregation->filter) {
        buffer_append_string(&text, " FILTER (WHERE ");
        sql_expr_append_name(&text, analyzer->environment, aggregation->filter);
        buffer_append_byte(&text, ')');
    }
    if (window) {
        buffer_append_string(&text, " OVER (");
        append_keys(&text, analyzer->environment, aggregation->window);
        append_frame(&text, analyzer, window, tree->name.parts[tree->name.count - 1], flags, &(*call)->spelling);
        buffer_append_byte(&text, ')');
    }
    return respell(analyzer->arena, call, (sql_spelling){buffer_finish(&text, analyzer->arena)}, error);
}
