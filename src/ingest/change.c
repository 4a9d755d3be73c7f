#include "ingest/change.h"

#include "base/text.h"

static serac_status parse(change_reader *reader, slice bytes, record_change *change, serac_error *error)
{
    change->from_avro = registry_frames(bytes);
    if (change->from_avro && !reader->registry)
        return fail(error, SERAC_INVALID, "the record looks like Avro, which needs --registry");
    if (change->from_avro)
        TRY(registry_decode(reader->registry, bytes, &bytes, &change->row_type, error));
    TRY(tape_parse(&reader->tape, &reader->scratch, bytes, error));
    change->row = reader->tape.nodes.items;
    /* Kafka Connect's envelope. */
    if (change->row->count == 2 && tape_member(change->row, "schema") && tape_member(change->row, "payload"))
        change->row = tape_member(change->row, "payload");
    if (change->row->kind != TAPE_OBJECT)
        return fail(error, SERAC_INVALID, "a record must be a JSON object");
    return SERAC_OK;
}

static const tape_node *image(const tape_node *event, const char *name)
{
    const tape_node *found = tape_member(event, name);
    return found && found->kind == TAPE_OBJECT ? found : NULL;
}

static serac_status read_event(slice operation, record_change *change, serac_error *error)
{
    bool creates = text_is_word(operation, "c") || text_is_word(operation, "r");
    bool deletes = text_is_word(operation, "d");
    if (!creates && !deletes && !text_is_word(operation, "u"))
        return fail(error, SERAC_INVALID, "Debezium's operation '%.*s' is not supported", SLICE_ARGS(operation));
    change->needs_key = !creates;
    change->removed = creates ? NULL : image(change->row, "before");
    change->row = deletes ? NULL : image(change->row, "after");
    if (!(deletes ? change->removed : change->row))
        return fail(error, SERAC_INVALID, "the change event has no \"%s\"", deletes ? "before" : "after");
    ptrdiff_t after = change->row_type ? type_find_name(change->row_type, "after") : -1;
    change->row_type = after >= 0 ? change->row_type->fields[after].type : NULL;
    return SERAC_OK;
}

static bool is_image(const tape_node *node)
{
    return node && (node->kind == TAPE_OBJECT || node->kind == TAPE_NULL);
}

serac_status change_read(change_reader *reader, const source_record *record, record_change *change, serac_error *error)
{
    *change = (record_change){0};
    arena_reset(&reader->scratch);
    if (!record->value.data) {
        TRY(error_prefix(error, parse(reader, record->key, change, error), "the key of a tombstone"));
        *change = (record_change){.removed = change->row, .from_avro = change->from_avro, .needs_key = true};
        return SERAC_OK;
    }
    TRY(parse(reader, record->value, change, error));
    const tape_node *operation = tape_member(change->row, "op");
    bool is_event = operation && operation->kind == TAPE_STRING && operation->text.size == 1 &&
                    (is_image(tape_member(change->row, "after")) || is_image(tape_member(change->row, "before")));
    return is_event ? read_event(operation->text, change, error) : SERAC_OK;
}

void change_reader_free(change_reader *reader)
{
    registry_free(reader->registry);
    tape_free(&reader->tape);
    arena_free(&reader->scratch);
}
