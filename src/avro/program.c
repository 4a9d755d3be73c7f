/* Compiles and runs decode programs. */
#include "avro/program.h"

static bool is_boolean(const avro_type *type)
{
    return type->kind == AVRO_BOOLEAN;
}

static bool is_integer(const avro_type *type)
{
    return type->kind == AVRO_INT || type->kind == AVRO_LONG;
}

static bool is_bytes(const avro_type *type)
{
    return type->kind == AVRO_BYTES || type->kind == AVRO_STRING;
}

static bool decode_boolean(cursor *in, const avro_type *type, void *member)
{
    (void)type;
    uint8_t byte = 0;
    bool whole = cursor_read(in, &byte, 1);
    *(int8_t *)member = (int8_t)(byte != 0);
    return whole;
}

static bool decode_int32(cursor *in, const avro_type *type, void *member)
{
    (void)type;
    int64_t number;
    bool whole = avro_read_long(in, &number);
    *(int32_t *)member = (int32_t)number;
    return whole && number >= INT32_MIN && number <= INT32_MAX;
}

static bool decode_int64(cursor *in, const avro_type *type, void *member)
{
    (void)type;
    return avro_read_long(in, member);
}

static bool decode_bytes(cursor *in, const avro_type *type, void *member)
{
    (void)type;
    return avro_read_bytes(in, member);
}

static bool decode_nothing(cursor *in, const avro_type *type, void *member)
{
    (void)member;
    return avro_skip(in, type);
}

const avro_decoder avro_boolean_decoder = {is_boolean, decode_boolean};
const avro_decoder avro_int32_decoder = {is_integer, decode_int32};
const avro_decoder avro_int64_decoder = {is_integer, decode_int64};
const avro_decoder avro_bytes_decoder = {is_bytes, decode_bytes};

typedef struct compiler {
    arena *arena;
    const avro_target *targets;
    size_t target_count;
    uint64_t found; /* a bit for each target */
    avro_program *program;
} compiler;

/* Each target is found once at most. */
static const avro_target *claim_target(compiler *state, const avro_field *written)
{
    for (size_t i = 0; i < state->target_count; i++) {
        const avro_target *target = &state->targets[i];
        bool same = written->id == FIELD_NO_ID ? strcmp(written->name, target->name) == 0 : written->id == target->id;
        if (same && !(state->found >> i & 1)) {
            state->found |= UINT64_C(1) << i;
            return target;
        }
    }
    return NULL;
}

static serac_status compile_record(compiler *state, const avro_type *record, serac_error *error)
{
    if (record->kind != AVRO_RECORD)
        return fail(error, SERAC_CORRUPT, "the Avro schema has %s in place of a record", avro_kind_name(record->kind));
    for (size_t i = 0; i < record->field_count; i++) {
        const avro_field *written = &record->fields[i];
        const avro_target *target = claim_target(state, written);
        if (target && !target->decoder) {
            TRY(compile_record(state, written->type, error));
            continue;
        }
        avro_step step = {.decode = decode_nothing};
        step.type = avro_unwrap_optional(written->type, &step.null_branch);
        if (target && step.type->kind != AVRO_NULL) {
            if (!target->decoder->accepts(step.type))
                return fail(error, SERAC_CORRUPT, "the field %s has the wrong Avro type (%s)", target->name,
                            avro_kind_name(step.type->kind));
            step.decode = target->decoder->decode;
            step.offset = target->offset;
        }
        TRY_ALLOC(list_push(state->arena, state->program, step), error);
    }
    return SERAC_OK;
}

serac_status avro_program_compile(arena *arena, const avro_type *record, const avro_target *targets,
                                  size_t target_count, avro_program *program, serac_error *error)
{
    *program = (avro_program){0};
    compiler state = {.arena = arena, .targets = targets, .target_count = target_count, .program = program};
    TRY(compile_record(&state, record, error));
    for (size_t i = 0; i < target_count; i++) {
        if (targets[i].required && !(state.found >> i & 1))
            return fail(error, SERAC_CORRUPT, "the Avro schema lacks the field %s", targets[i].name);
    }
    return SERAC_OK;
}

bool avro_program_run(const avro_program *program, cursor *in, void *record)
{
    for (size_t i = 0; i < program->count; i++) {
        const avro_step *step = &program->items[i];
        bool is_null;
        if (!avro_read_is_null(in, step->null_branch, &is_null))
            return false;
        if (!is_null && !step->decode(in, step->type, (char *)record + step->offset))
            return false;
    }
    return true;
}
