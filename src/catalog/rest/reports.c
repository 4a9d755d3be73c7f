#include "catalog/rest/reports.h"

#include "base/text.h"
#include "catalog/rest/access.h"
#include "catalog/rest/client.h"

/* The keys of a snapshot's summary, with the names that Java's commit reports give them where those differ. */
static const property commit_counters[] = {
    {"added-data-files"},
    {"deleted-data-files", "removed-data-files"},
    {"total-data-files"},
    {"added-delete-files"},
    {"removed-delete-files"},
    {"total-delete-files"},
    {"added-records"},
    {"deleted-records", "removed-records"},
    {"total-records"},
    {"added-files-size", "added-files-size-bytes"},
    {"removed-files-size", "removed-files-size-bytes"},
    {"total-files-size", "total-files-size-bytes"},
    {"total-position-deletes", "total-positional-deletes"},
    {"total-equality-deletes"},
};

bool rest_wants_reports(const serac_catalog *catalog)
{
    return catalog && catalog->type == &rest_catalog && rest_takes_reports(catalog);
}

void rest_report_count(json_t **metrics, const char *name, int64_t value)
{
    const char *unit = text_ends_with(name, "bytes") ? "bytes" : "count";
    json_put(metrics, name, json_pack("{ss sI}", "unit", unit, "value", (json_int_t)value));
}

void rest_report(serac_catalog *catalog, table_name name, const file_io *io, json_t *report)
{
    arena scratch = {0};
    json_put(&report, "table-name", json_sprintf("%s.%s", catalog->name, table_name_text(name).text));
    json_put(&report, "metadata", json_pack("{ss}", "engine-name", "serac"));
    rest_request request = {"POST", rest_entry_url(catalog, &scratch, ENTRY_TABLE, name, "/metrics"), report,
                            .token = rest_table_token(io, &scratch), .is_optional = true};
    if (rest_send(catalog, &scratch, &request, NULL) != SERAC_OK)
        rest_stop_reports(catalog);
    json_decref(request.reply);
    arena_free(&scratch);
}

static json_t *commit_report(const snapshot *added)
{
    json_t *metrics = json_object();
    for (size_t i = 0; i < COUNT_OF(commit_counters); i++) {
        property counter = commit_counters[i];
        int64_t value;
        if (text_to_integer(slice_from_string(properties_get(&added->summary, counter.key, "")), &value))
            rest_report_count(&metrics, counter.value ? counter.value : counter.key, value);
    }
    return json_pack("{ss sI sI ss so}", "report-type", "commit-report", "snapshot-id", (json_int_t)added->id,
                     "sequence-number", (json_int_t)added->sequence_number, "operation",
                     snapshot_operation_name(added->operation), "metrics", metrics);
}

void rest_report_commit(serac_catalog *catalog, const table_commit *commit)
{
    for (size_t i = 0; i < commit->changes.updates.count && rest_wants_reports(catalog); i++) {
        const metadata_update *update = &commit->changes.updates.items[i];
        if (update->kind == UPDATE_ADD_SNAPSHOT)
            rest_report(catalog, commit->name, commit->result->io, commit_report(update->snapshot));
    }
}
