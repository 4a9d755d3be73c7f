#include "support/unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "support/workbench.h"

int workbench_set_up(void **state)
{
    workbench *bench = memory_new(workbench, 1);
    assert_non_null(bench);
    assert_ok(serac_context_new(NULL, &bench->context, error));
    assert_ok(io_new(bench->context, NULL, &bench->io, error));
    bench->folder = mkdtemp(arena_printf(&bench->arena, "%s/serac-XXXXXX", context_temp_directory(bench->context)));
    assert_non_null(bench->folder);
    *state = bench;
    return 0;
}

int workbench_tear_down(void **state)
{
    workbench *bench = *state;
    for (int count = bench->file_count; count > 0; count--)
        unlink(arena_printf(&bench->arena, "%s/%d", bench->folder, count));
    int removed = rmdir(bench->folder);
    table_metadata_release(bench->table);
    io_release(bench->io);
    serac_context_free(bench->context);
    arena_free(&bench->arena);
    memory_free(bench);
    return removed;
}

const char *workbench_path(workbench *bench)
{
    return arena_printf(&bench->arena, "%s/%d", bench->folder, ++bench->file_count);
}

const char *workbench_write(workbench *bench, slice bytes)
{
    const char *path = workbench_path(bench);
    assert_ok(io_write_all(bench->io, path, WRITE_NEW, bytes, error));
    return path;
}

slice workbench_read(workbench *bench, const char *path)
{
    buffer bytes = {0};
    assert_ok(io_read_all(bench->io, path, &bytes, error));
    size_t size = bytes.size;
    return slice_of(buffer_finish(&bytes, &bench->arena), size);
}

const table_metadata *workbench_table(workbench *bench, int format_version)
{
    char *json = arena_printf(
        &bench->arena,
        "{'format-version':%d,'table-uuid':'9c12d441-03fe-4693-9a96-a0705ddf69c1','location':'%s',"
        "'last-sequence-number':%d,'last-updated-ms':1,'last-column-id':4,'next-row-id':0,'current-schema-id':0,"
        "'schemas':[{'schema-id':0,'type':'struct','fields':["
        "{'id':1,'name':'id','required':false,'type':'long'},{'id':2,'name':'name','required':false,'type':'string'},"
        "{'id':3,'name':'score','required':false,'type':'double'},"
        "{'id':4,'name':'price','required':false,'type':'decimal(9, 2)'}]}],"
        "'default-spec-id':0,'last-partition-id':1003,'partition-specs':[{'spec-id':0,'fields':[]},"
        "{'spec-id':1,'fields':[{'source-id':2,'field-id':1000,'name':'name','transform':'identity'},"
        "{'source-id':3,'field-id':1001,'name':'score','transform':'identity'},"
        "{'source-id':4,'field-id':1002,'name':'price','transform':'identity'}]},"
        "{'spec-id':2,'fields':[{'source-id':2,'field-id':1000,'name':'coded','transform':'soundex'}]}],"
        "'default-sort-order-id':0,'sort-orders':[{'order-id':0,'fields':[]}]}",
        format_version, bench->folder, format_version > 1 ? 100 : 0);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    table_metadata_release(bench->table);
    assert_ok(table_metadata_parse(slice_from_string(json), NULL, &bench->table, error));
    return bench->table;
}
