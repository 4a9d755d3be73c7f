/* What every catalog must do: catalog_contract [KEY=VALUE]... Without arguments it tests SQLite. The property `lacks`
 * lists what a kind must refuse instead: views, nesting, moves (rename and register), transactions, odd-names. */
#include "support/unit.h"

#include <pthread.h>
#include <stdlib.h>

#include "catalog/catalog.h"
#include "io/location.h"

#define WRITERS 4
#define COMMITS_EACH 4

static arena memory;
static serac_context *context;
static properties settings;
static serac_catalog *catalog;
static const schema *columns;

static bool lacks(const char *feature)
{
    return strstr(properties_get(&settings, "lacks", ""), feature);
}

static table_name named(const char *text)
{
    table_name name;
    assert_ok(table_name_parse(&memory, text, &name, error));
    return name;
}

static table_name create(const char *text)
{
    table_name name = named(text);
    assert_ok(catalog_ensure_namespace(catalog, name.space, error));
    assert_ok(catalog_create_table(catalog, name, &(table_definition){columns}, NULL, error));
    return name;
}

static const char *listed(entry_kind kind, namespace_name space)
{
    string_list names;
    assert_ok(catalog_list(catalog, kind, space, &memory, &names, error));
    return namespace_name_join(&memory, (namespace_name){names.items, names.count}, ",");
}

static properties properties_of(table_name name)
{
    const loaded_table *table;
    properties copy = {0};
    assert_ok(catalog_load_table(catalog, name, &table, error));
    assert_true(properties_merge(&memory, &copy, &table->metadata->properties));
    loaded_table_release(table);
    return copy;
}

static bool has_property(table_name name, const char *key)
{
    properties found = properties_of(name);
    return properties_get(&found, key, NULL);
}

/* A commit that sets a property, and requires the current schema to be `schema_id`. */
static table_commit setting(arena *arena, table_name name, const char *key, int schema_id)
{
    table_commit commit = {name};
    metadata_update update = {UPDATE_SET_PROPERTIES, .properties = {0}};
    assert_true(properties_set(arena, &update.properties, key, "set"));
    assert_ok(changes_add(arena, &commit.changes, update, error));
    assert_ok(changes_require(arena, &commit.changes,
                              (metadata_requirement){REQUIRE_CURRENT_SCHEMA_ID, .number = schema_id}, error));
    return commit;
}

static void namespaces_are_made_changed_and_dropped(void **state)
{
    namespace_name space = named("life_1.t").space;
    properties found = {0};
    assert_fails(catalog_load_namespace(catalog, space, &memory, &found, error), SERAC_NOT_FOUND, "life_1");
    assert_fails(catalog_create_table(catalog, named("life_1.t"), &(table_definition){columns}, NULL, error),
                 SERAC_NOT_FOUND, "life_1");
    assert_ok(catalog_create_namespace(catalog, space, &(properties){(property[]){{"a", "1"}, {"b", "2"}}, 2}, error));
    assert_fails(catalog_create_namespace(catalog, space, NULL, error), SERAC_EXISTS, "life_1");
    assert_ok(catalog_update_namespace(catalog, space, &(properties){&(property){"b", "3"}, 1},
                                       &(string_list){(const char *[]){"a"}, 1}, error));
    assert_ok(catalog_load_namespace(catalog, space, &memory, &found, error));
    assert_null(properties_get(&found, "a", NULL));
    assert_string_equal(properties_get(&found, "b", ""), "3");

    table_name table = create("life_1.t");
    assert_fails(catalog_drop_namespace(catalog, space, error), SERAC_NOT_EMPTY, "life_1");
    assert_ok(catalog_drop(catalog, ENTRY_TABLE, table, error));
    assert_fails(catalog_drop(catalog, ENTRY_TABLE, table, error), SERAC_NOT_FOUND, "life_1.t");
    assert_ok(catalog_drop_namespace(catalog, space, error));
    namespace_list spaces;
    assert_ok(catalog_list_namespaces(catalog, (namespace_name){0}, &memory, &spaces, error));
    for (size_t i = 0; i < spaces.count; i++)
        assert_string_not_equal(spaces.items[i].levels[0], "life_1");
}

static void namespaces_nest(void **state)
{
    assert_ok(catalog_ensure_namespace(catalog, named("outer1.t").space, error));
    if (lacks("nesting")) {
        assert_fails(catalog_create_namespace(catalog, named("outer1.inner.t").space, NULL, error), SERAC_NOT_FOUND,
                     "one level");
        return;
    }
    table_name name = create("outer1.inner.t");
    namespace_list spaces;
    assert_ok(catalog_list_namespaces(catalog, named("outer1.t").space, &memory, &spaces, error));
    assert_int_equal(spaces.count, 1);
    assert_int_equal(namespace_name_compare(spaces.items[0], name.space), 0);
    assert_string_equal(listed(ENTRY_TABLE, named("outer1.t").space), "");
    assert_fails(catalog_load_namespace(catalog, named("outer_.t").space, &memory, &(properties){0}, error),
                 SERAC_NOT_FOUND, "outer_");
}

static void odd_names_stay_text(void **state)
{
    if (lacks("odd-names")) {
        assert_fails(catalog_ensure_namespace(catalog, named("a+b c=ż.t").space, error), SERAC_INVALID, "name");
        return;
    }
    table_name name = create("a+b c%20=ż.x'y +%=日");
    assert_string_equal(listed(ENTRY_TABLE, name.space), name.name);
    table_commit commit = setting(&memory, name, "key", 0);
    assert_ok(catalog_commit(catalog, &commit, 1, error));
    loaded_table_release(commit.result);
    assert_true(has_property(name, "key"));
}

static void a_staged_table_appears_once_at_its_commit(void **state)
{
    table_name name = named("staging.t");
    assert_ok(catalog_ensure_namespace(catalog, name.space, error));
    table_commit commits[] = {setting(&memory, name, "first", 0), setting(&memory, name, "second", 0)};
    for (size_t i = 0; i < COUNT_OF(commits); i++)
        assert_ok(catalog_stage_table(catalog, name, &(table_definition){columns}, &commits[i].base, error));
    assert_string_equal(listed(ENTRY_TABLE, name.space), "");
    assert_ok(catalog_commit(catalog, &commits[0], 1, error));
    serac_status second = catalog_commit(catalog, &commits[1], 1, NULL);
    assert_true(second == SERAC_CONFLICT || second == SERAC_EXISTS);
    assert_fails(catalog_create_table(catalog, name, &(table_definition){columns}, NULL, error), SERAC_EXISTS,
                 "exists");
    assert_true(has_property(name, "first") && !has_property(name, "second"));
    loaded_table_release(commits[0].result);
    loaded_table_release(commits[0].base);
    loaded_table_release(commits[1].base);
}

static void tables_are_renamed_and_registered(void **state)
{
    table_name from = create("moves.a");
    table_name taken = create("moves.taken");
    table_name to = named("moves.b");
    if (lacks("moves")) {
        assert_fails(catalog_rename(catalog, ENTRY_TABLE, from, to, error), SERAC_UNSUPPORTED, "rename");
        return;
    }
    assert_fails(catalog_rename(catalog, ENTRY_TABLE, from, taken, error), SERAC_EXISTS, "exists");
    assert_ok(catalog_rename(catalog, ENTRY_TABLE, from, to, error));
    assert_string_equal(listed(ENTRY_TABLE, to.space), "b,taken");
    const loaded_table *table;
    assert_fails(catalog_load_table(catalog, from, &table, error), SERAC_NOT_FOUND, "moves.a");
    assert_ok(catalog_load_table(catalog, to, &table, error));
    assert_ok(catalog_drop(catalog, ENTRY_TABLE, to, error));
    const char *location = table->metadata->metadata_location;
    assert_fails(catalog_register(catalog, ENTRY_TABLE, taken, location, false, error), SERAC_EXISTS, "exists");
    assert_ok(catalog_register(catalog, ENTRY_TABLE, from, location, false, error));
    assert_string_equal(listed(ENTRY_TABLE, to.space), "a,taken");
    loaded_table_release(table);
}

static void a_failed_requirement_changes_no_table(void **state)
{
    table_name a = create("atomic.a");
    table_name b = create("atomic.b");
    table_commit commits[] = {setting(&memory, a, "key", 0), setting(&memory, b, "key", 7)};
    assert_fails(catalog_commit(catalog, &commits[1], 1, error), SERAC_CONFLICT, "schema");
    assert_int_equal(catalog_commit(catalog, commits, 2, NULL),
                     lacks("transactions") ? SERAC_UNSUPPORTED : SERAC_CONFLICT);
    assert_false(has_property(a, "key") || has_property(b, "key"));
    if (lacks("transactions"))
        return;
    commits[1] = setting(&memory, b, "key", 0);
    assert_ok(catalog_commit(catalog, commits, 2, error));
    assert_true(has_property(a, "key") && has_property(b, "key"));
    loaded_table_release(commits[0].result);
    loaded_table_release(commits[1].result);
}

typedef struct writer {
    pthread_t thread;
    table_name name;
    int number;
    serac_error failure;
} writer;

/* Each writer has a catalog of its own and takes no local lock, as if it were on another machine. */
static void *write_properties(void *argument)
{
    writer *self = argument;
    arena scratch = {0};
    serac_catalog *own = NULL;
    serac_status status = catalog_open(context, "default", &settings, &own, &self->failure);
    for (int done = 0; done < COMMITS_EACH && (status == SERAC_OK || status == SERAC_CONFLICT);) {
        table_commit commit = setting(&scratch, self->name, arena_printf(&scratch, "key-%d-%d", self->number, done), 0);
        status = catalog_commit(own, &commit, 1, &self->failure);
        loaded_table_release(commit.result);
        done += status == SERAC_OK;
    }
    self->failure.status = status;
    serac_catalog_close(own);
    arena_free(&scratch);
    return NULL;
}

static void no_concurrent_commit_is_lost(void **state)
{
    table_name name = create("racing.t");
    size_t before = properties_of(name).count;
    writer writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (writer){.name = name, .number = i};
        assert_int_equal(pthread_create(&writers[i].thread, NULL, write_properties, &writers[i]), 0);
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i].thread, NULL);
    for (int i = 0; i < WRITERS; i++)
        assert_ok(error_copy(error, &writers[i].failure));
    assert_int_equal(properties_of(name).count, before + (size_t)WRITERS * COMMITS_EACH);
}

static void views_share_names_with_tables_and_nothing_else(void **state)
{
    table_name table = create("viewing.t");
    table_name name = named("viewing.v");
    view_definition definition = {
        columns, {.timestamp_ms = 1, .representations = {&(view_representation){"duckdb", "SELECT 1"}, 1}}};
    if (lacks("views")) {
        assert_fails(catalog_create_view(catalog, name, &definition, NULL, error), SERAC_UNSUPPORTED, "views");
        return;
    }
    const view_metadata *view;
    assert_fails(catalog_create_view(catalog, table, &definition, NULL, error), SERAC_EXISTS, "exists");
    assert_ok(catalog_create_view(catalog, name, &definition, &view, error));
    assert_string_equal(listed(ENTRY_VIEW, name.space), "v");
    assert_string_equal(listed(ENTRY_TABLE, name.space), "t");
    assert_fails(catalog_drop(catalog, ENTRY_TABLE, name, error), SERAC_NOT_FOUND, "viewing.v");

    metadata_changes changes = {0};
    definition.version.representations.items[0].sql = "SELECT 2";
    assert_ok(changes_define_view(&memory, view, &definition, &changes, error));
    assert_ok(catalog_commit_view(catalog, name, &changes, NULL, error));
    view_metadata_release(view);
    assert_ok(catalog_load_view(catalog, name, &view, error));
    assert_string_equal(view_version_sql(view->version, "duckdb"), "SELECT 2");
    view_metadata_release(view);
    assert_ok(catalog_drop(catalog, ENTRY_VIEW, name, error));
    assert_string_equal(listed(ENTRY_VIEW, name.space), "");
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        const char *key = strsep(&arguments[i], "=");
        assert_true(properties_set(&memory, &settings, key, arguments[i]));
    }
    const char *temporary = getenv("TMPDIR");
    char *folder = location_join(&memory, temporary ? temporary : "/tmp", "catalog-XXXXXX");
    assert_true(count > 1 || properties_set(&memory, &settings, "warehouse", mkdtemp(folder)));
    field id = {1, "id", type_of(TYPE_LONG)};
    assert_ok(schema_new(&memory, 0, type_nested(&memory, TYPE_STRUCT, &id, 1), NULL, 0, &columns, error));
    assert_ok(serac_context_new(NULL, &context, error));
    assert_ok(catalog_open(context, "default", &settings, &catalog, error));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namespaces_are_made_changed_and_dropped),
        cmocka_unit_test(namespaces_nest),
        cmocka_unit_test(odd_names_stay_text),
        cmocka_unit_test(a_staged_table_appears_once_at_its_commit),
        cmocka_unit_test(tables_are_renamed_and_registered),
        cmocka_unit_test(a_failed_requirement_changes_no_table),
        cmocka_unit_test(no_concurrent_commit_is_lost),
        cmocka_unit_test(views_share_names_with_tables_and_nothing_else),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    serac_catalog_close(catalog);
    serac_context_free(context);
    arena_free(&memory);
    return failures;
}
