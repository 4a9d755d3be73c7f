/* The arrow format: an Arrow IPC stream. nanoarrow encodes the schema. Its encoder of batches copies every buffer, so
 * a batch's message is laid out here and written together with the vectors' own memory:
 *
 *     batch_message | field nodes | padding, buffer count | buffer positions | each buffer, padded to 8 bytes
 */
#include <nanoarrow/nanoarrow_ipc.h>

#include "arrow/export.h"
#include "arrow/select.h"
#include "cli/output/format.h"

/* The stream's framing, and then a flatbuffer: a Message that holds a RecordBatch. An offset counts from its own place,
 * and a vtable gives its size, its table's size, and the place of each field in the order of Arrow's Message.fbs. */
typedef struct batch_message {
    uint32_t continuation;
    uint32_t flatbuffer_size;
    uint32_t message_offset;

    uint16_t message_vtable[6];
    int32_t message_vtable_distance;
    int16_t version;
    uint8_t header_type[2];
    uint32_t header_offset[2];
    int64_t body_length;

    uint16_t batch_vtable[8];
    int32_t batch_vtable_distance;
    uint32_t nodes_offset;
    uint32_t buffers_offset[2];
    int64_t length;

    uint32_t padding;
    uint32_t node_count;
} batch_message;

_Static_assert(sizeof(batch_message) == 96, "the offsets below assume this layout");

#define DISTANCE(from, to) (offsetof(batch_message, to) - offsetof(batch_message, from))

static const batch_message message_template = {
    .continuation = UINT32_MAX,
    .message_offset = DISTANCE(message_offset, message_vtable_distance),
    .message_vtable = {12, 24, 4, 6, 8, 16},
    .message_vtable_distance = DISTANCE(message_vtable, message_vtable_distance),
    .version = NANOARROW_IPC_METADATA_VERSION_V5,
    .header_type = {NANOARROW_IPC_MESSAGE_TYPE_RECORD_BATCH},
    .header_offset = {DISTANCE(header_offset, batch_vtable_distance)},
    .batch_vtable = {10, 24, 16, 4, 8},
    .batch_vtable_distance = DISTANCE(batch_vtable, batch_vtable_distance),
    .nodes_offset = DISTANCE(nodes_offset, node_count),
};

static const uint8_t zeros[8];
static const uint8_t end_of_stream[8] = {0xff, 0xff, 0xff, 0xff};

typedef struct batch_writer {
    destination *to;
    const data_type *type;
    arena narrowed;
    buffer nodes;     /* a length and a null count for each */
    buffer positions; /* an offset and a size for each */
    buffer pieces;    /* of struct iovec */
    int64_t body_length;
} batch_writer;

static void add_piece(batch_writer *writer, const void *data, size_t size)
{
    if (size)
        buffer_append(&writer->pieces, &(struct iovec){(void *)data, size}, sizeof(struct iovec));
}

static void add_buffer(batch_writer *writer, const void *data, size_t size)
{
    int64_t position[] = {writer->body_length, (int64_t)size};
    buffer_append(&writer->positions, position, sizeof position);
    add_piece(writer, data, size);
    add_piece(writer, zeros, -size % 8);
    writer->body_length += (int64_t)(size + -size % 8);
}

static void add_node(batch_writer *writer, size_t length, size_t null_count)
{
    int64_t node[] = {(int64_t)length, (int64_t)null_count};
    buffer_append(&writer->nodes, node, sizeof node);
}

static void add_narrowed(batch_writer *writer, const vector *column, size_t width)
{
    void *data = arena_alloc(&writer->narrowed, column->length * width + 1);
    writer->pieces.failed |= !data;
    if (data)
        arrow_narrow(column, width, data);
    add_buffer(writer, data, column->length * width);
}

static void add_vector(batch_writer *writer, const data_type *type, const vector *column)
{
    size_t bits_size = (column->length + 7) / 8;
    add_node(writer, column->length, column->layout == LAYOUT_NULL ? column->length : column->null_count);
    if (column->layout == LAYOUT_NULL)
        return;
    add_buffer(writer, column->validity, column->validity ? bits_size : 0);
    if (column->layout == LAYOUT_BYTES || column->layout == LAYOUT_LIST)
        add_buffer(writer, column->offsets, (column->length + 1) * sizeof(int32_t));
    if (column->layout == LAYOUT_BYTES)
        add_buffer(writer, column->data, (size_t)column->offsets[column->length]);
    else if (arrow_narrow_width(type))
        add_narrowed(writer, column, arrow_narrow_width(type));
    else if (column->layout == LAYOUT_BITS)
        add_buffer(writer, column->data, bits_size);
    else if (column->layout != LAYOUT_STRUCT && column->layout != LAYOUT_LIST)
        add_buffer(writer, column->data, column->length * (size_t)column->width);
    if (column->kind == TYPE_MAP) {
        /* Arrow puts a struct of entries between a map and its keys and values. */
        add_node(writer, column->children[0]->length, 0);
        add_buffer(writer, NULL, 0);
    }
    for (size_t i = 0; i < column->child_count; i++)
        add_vector(writer, type_storage(type)->fields[i].type, column->children[i]);
}

static serac_status write_flat_batch(batch_writer *writer, const vector *batch, serac_error *error)
{
    enum {
        HEADER_PIECES = 4
    };
    writer->nodes.size = writer->positions.size = writer->pieces.size = 0;
    writer->body_length = 0;
    arena_reset(&writer->narrowed);
    buffer_extend(&writer->pieces, HEADER_PIECES * sizeof(struct iovec));
    for (size_t i = 0; i < batch->child_count; i++)
        add_vector(writer, writer->type->fields[i].type, batch->children[i]);
    TRY_ALLOC(!writer->nodes.failed && !writer->positions.failed && !writer->pieces.failed, error);

    uint32_t buffer_count[] = {0, (uint32_t)(writer->positions.size / 16)};
    size_t before_positions = sizeof(batch_message) + writer->nodes.size + sizeof buffer_count;
    batch_message message = message_template;
    message.flatbuffer_size =
        (uint32_t)(before_positions + writer->positions.size - offsetof(batch_message, message_offset));
    message.buffers_offset[0] =
        (uint32_t)(before_positions - sizeof(uint32_t) - offsetof(batch_message, buffers_offset));
    message.body_length = writer->body_length;
    message.length = (int64_t)batch->length;
    message.node_count = (uint32_t)(writer->nodes.size / 16);

    struct iovec *pieces = (struct iovec *)writer->pieces.data;
    pieces[0] = (struct iovec){&message, sizeof message};
    pieces[1] = (struct iovec){writer->nodes.data, writer->nodes.size};
    pieces[2] = (struct iovec){buffer_count, sizeof buffer_count};
    pieces[3] = (struct iovec){writer->positions.data, writer->positions.size};
    return destination_write_pieces(writer->to, pieces, writer->pieces.size / sizeof *pieces, error);
}

static serac_status write_batch(void *argument, vector *batch, serac_error *error)
{
    vector *flat;
    TRY(vector_flatten(batch, &flat, error));
    serac_status status = write_flat_batch(argument, flat, error);
    vector_release(flat);
    return status;
}

static serac_status encode_schema(const struct ArrowSchema *schema, struct ArrowBuffer *message, serac_error *error)
{
    struct ArrowIpcEncoder encoder;
    struct ArrowError cause = {"out of memory"};
    TRY_ALLOC(ArrowIpcEncoderInit(&encoder) == NANOARROW_OK, error);
    bool encoded = ArrowIpcEncoderEncodeSchema(&encoder, schema, &cause) == NANOARROW_OK &&
                   ArrowIpcEncoderFinalizeBuffer(&encoder, true, message) == NANOARROW_OK;
    ArrowIpcEncoderReset(&encoder);
    return encoded ? SERAC_OK : fail(error, SERAC_INVALID, "cannot encode the Arrow schema: %s", cause.message);
}

static serac_status write_schema(destination *to, const data_type *type, serac_error *error)
{
    struct ArrowSchema schema;
    TRY(arrow_export_type(type, &schema, error));
    struct ArrowBuffer message;
    ArrowBufferInit(&message);
    serac_status status = encode_schema(&schema, &message, error);
    if (status == SERAC_OK)
        status = destination_write(to, slice_of(message.data, (size_t)message.size_bytes), error);
    ArrowBufferReset(&message);
    schema.release(&schema);
    return status;
}

static serac_status write_arrow(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    if (!continued)
        TRY(write_schema(to, rows->type, error));
    batch_writer writer = {to, rows->type};
    serac_status status = stream_for_each(rows, write_batch, &writer, error);
    arena_free(&writer.narrowed);
    buffer_free(&writer.nodes);
    buffer_free(&writer.positions);
    buffer_free(&writer.pieces);
    return status;
}

const output_format arrow_format = {
    .name = "arrow",
    .is_binary = true,
    .can_continue = true,
    .write = write_arrow,
    .trailer = {end_of_stream, sizeof end_of_stream},
};
