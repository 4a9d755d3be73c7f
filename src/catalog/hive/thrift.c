/*     message  i32 0x8001_000T, string method, i32 sequence number, struct
 *     struct   (byte type, i16 id, value)*, byte 0
 *     list     byte type, i32 count, items          map  byte key type, byte value type, i32 count, pairs
 *     string   i32 length, bytes                    Numbers are big-endian. */
#include "catalog/hive/thrift.h"

#include <errno.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/system.h"

#define DEFAULT_PORT "9083"
#define CONNECT_TIMEOUT_SECONDS 10
#define REPLY_TIMEOUT_SECONDS 120
#define REPLY_BYTES_MAX ((size_t)256 << 20)
#define WIRE_DEPTH_MAX 32
#define MESSAGE_CALL 0x80010001
#define MESSAGE_REPLY 0x80010002
#define MESSAGE_EXCEPTION 0x80010003

/* ---- Values. */

static wire_value *new_value(thrift_client *client, wire_value model)
{
    wire_value *made = arena_copy(client->arena, &model, sizeof model);
    client->failed |= !made;
    return made;
}

wire_value *wire_number(thrift_client *client, wire_type type, int64_t number)
{
    return new_value(client, (wire_value){type, .number = number});
}

wire_value *wire_string(thrift_client *client, const char *text)
{
    return text ? new_value(client, (wire_value){WIRE_STRING, .number = (int64_t)strlen(text), .text = text}) : NULL;
}

wire_value *wire_list(thrift_client *client, wire_type item_type)
{
    return new_value(client, (wire_value){WIRE_LIST, .item_type = item_type});
}

wire_value *wire_map(thrift_client *client, const properties *settings)
{
    wire_value *map = new_value(client, (wire_value){WIRE_MAP, .key_type = WIRE_STRING, .item_type = WIRE_STRING});
    for (size_t i = 0; settings && i < settings->count; i++) {
        wire_push(client, map, wire_string(client, settings->items[i].key));
        wire_push(client, map, wire_string(client, settings->items[i].value));
    }
    return map;
}

wire_value *wire_struct(thrift_client *client, wire_value *const *fields, size_t count)
{
    wire_value *made = new_value(client, (wire_value){WIRE_STRUCT});
    for (size_t i = 0; i < count; i++)
        wire_set(client, made, (int)i + 1, fields[i]);
    return made;
}

void wire_set(thrift_client *client, wire_value *parent, int id, wire_value *member)
{
    if (!member)
        return;
    member->id = (int16_t)id;
    wire_value *earlier = wire_field(parent, id);
    if (earlier)
        *earlier = *member;
    else
        wire_push(client, parent, member);
}

void wire_push(thrift_client *client, wire_value *list, wire_value *item)
{
    client->failed |= !list || !item || !list_push(client->arena, &list->items, item);
}

wire_value *wire_field(const wire_value *parent, int id)
{
    for (size_t i = 0; i < wire_count(parent) && parent->type == WIRE_STRUCT; i++) {
        if (parent->items.items[i]->id == id)
            return parent->items.items[i];
    }
    return NULL;
}

const char *wire_text(const wire_value *parent, int id, const char *fallback)
{
    const wire_value *member = wire_field(parent, id);
    return member && member->text ? member->text : fallback;
}

int64_t wire_integer(const wire_value *parent, int id)
{
    const wire_value *member = wire_field(parent, id);
    return member ? member->number : 0;
}

size_t wire_count(const wire_value *list)
{
    return list ? list->items.count : 0;
}

bool wire_properties(arena *arena, const wire_value *map, properties *settings)
{
    for (size_t i = 0; i + 1 < wire_count(map); i += 2) {
        property pair = {map->items.items[i]->text, map->items.items[i + 1]->text};
        if (pair.key && pair.value && !properties_set(arena, settings, pair.key, pair.value))
            return false;
    }
    return true;
}

/* The bytes of a number, or 0 for any other type. */
static size_t width_of(wire_type type)
{
    static const uint8_t widths[] = {
        [WIRE_BOOL] = 1, [WIRE_BYTE] = 1, [WIRE_DOUBLE] = 8, [WIRE_I16] = 2, [WIRE_I32] = 4, [WIRE_I64] = 8};
    return (size_t)type < COUNT_OF(widths) ? widths[type] : 0;
}

/* ---- Writing. */

static void append_number(buffer *out, uint64_t number, size_t width)
{
    while (width-- > 0)
        buffer_append_byte(out, (uint8_t)(number >> (8 * width)));
}

static void append_value(buffer *out, const wire_value *item)
{
    bool is_struct = item->type == WIRE_STRUCT;
    if (width_of(item->type) || item->type == WIRE_STRING) {
        append_number(out, (uint64_t)item->number, item->text ? 4 : width_of(item->type));
        buffer_append(out, item->text, item->text ? (size_t)item->number : 0);
        return;
    }
    if (item->type == WIRE_MAP)
        append_number(out, item->key_type, 1);
    if (!is_struct) {
        append_number(out, item->item_type, 1);
        append_number(out, item->items.count / (item->type == WIRE_MAP ? 2 : 1), 4);
    }
    for (size_t i = 0; i < item->items.count; i++) {
        if (is_struct) {
            append_number(out, item->items.items[i]->type, 1);
            append_number(out, (uint16_t)item->items.items[i]->id, 2);
        }
        append_value(out, item->items.items[i]);
    }
    if (is_struct)
        append_number(out, WIRE_STOP, 1);
}

/* ---- Reading. Every failure leaves the call's outcome unknown. */

static serac_status fail_reply(const thrift_client *client, const char *complaint, serac_error *error)
{
    return fail(error, SERAC_COMMIT_UNKNOWN, "the metastore at %s %s", client->address, complaint);
}

static serac_status read_bytes(thrift_client *client, void *into, size_t size, serac_error *error)
{
    for (uint8_t *at = into; size > 0;) {
        if (client->incoming_at == client->incoming_size) {
            ssize_t got = recv(client->socket, client->incoming, sizeof client->incoming, 0);
            if (got < 0 && errno == EINTR)
                continue;
            if (got <= 0)
                return fail_reply(
                    client, "closed the connection or did not answer (Kerberos and TLS are not supported)", error);
            client->incoming_at = 0;
            client->incoming_size = (size_t)got;
            if ((client->reply_bytes += (size_t)got) > REPLY_BYTES_MAX)
                return fail_reply(client, "sent more than the limit of 256 MB", error);
        }
        size_t taken = MIN(size, client->incoming_size - client->incoming_at);
        memcpy(at, client->incoming + client->incoming_at, taken);
        client->incoming_at += taken;
        at += taken;
        size -= taken;
    }
    return SERAC_OK;
}

static serac_status read_number(thrift_client *client, size_t width, uint64_t *number, serac_error *error)
{
    uint8_t bytes[8];
    TRY(read_bytes(client, bytes, width, error));
    *number = 0;
    for (size_t i = 0; i < width; i++)
        *number = *number << 8 | bytes[i];
    return SERAC_OK;
}

static serac_status read_value(thrift_client *client, wire_value *item, int depth, serac_error *error);

static serac_status read_child(thrift_client *client, wire_value *parent, wire_value model, int depth,
                               serac_error *error)
{
    wire_value *child = new_value(client, model);
    wire_push(client, parent, child);
    if (client->failed || depth > WIRE_DEPTH_MAX)
        return fail_reply(client, "sent more than can be held", error);
    return read_value(client, child, depth + 1, error);
}

static serac_status read_struct(thrift_client *client, wire_value *item, int depth, serac_error *error)
{
    for (;;) {
        uint64_t type;
        uint64_t id;
        TRY(read_number(client, 1, &type, error));
        if (type == WIRE_STOP)
            return SERAC_OK;
        TRY(read_number(client, 2, &id, error));
        TRY(read_child(client, item, (wire_value){(wire_type)type, (int16_t)id}, depth, error));
    }
}

static serac_status read_collection(thrift_client *client, wire_value *item, int depth, serac_error *error)
{
    bool is_map = item->type == WIRE_MAP;
    uint64_t types;
    uint64_t count;
    TRY(read_number(client, is_map ? 2 : 1, &types, error));
    TRY(read_number(client, 4, &count, error));
    item->key_type = (wire_type)(types >> 8);
    item->item_type = (wire_type)(types & 0xff);
    for (uint64_t i = 0; i < count; i++) {
        if (is_map)
            TRY(read_child(client, item, (wire_value){item->key_type}, depth, error));
        TRY(read_child(client, item, (wire_value){item->item_type}, depth, error));
    }
    return SERAC_OK;
}

static serac_status read_value(thrift_client *client, wire_value *item, int depth, serac_error *error)
{
    if (item->type == WIRE_STRUCT)
        return read_struct(client, item, depth, error);
    if (item->type >= WIRE_MAP && item->type <= WIRE_LIST)
        return read_collection(client, item, depth, error);
    if (!width_of(item->type) && item->type != WIRE_STRING)
        return fail_reply(client, "sent a value of no Thrift type", error);
    uint64_t number;
    TRY(read_number(client, item->type == WIRE_STRING ? 4 : width_of(item->type), &number, error));
    item->number = (int64_t)number;
    if (item->type != WIRE_STRING)
        return SERAC_OK;
    char *text = number <= REPLY_BYTES_MAX ? arena_zeroed(client->arena, number + 1, 1) : NULL;
    item->text = text;
    return text ? read_bytes(client, text, number, error) : fail_reply(client, "sent more than can be held", error);
}

/* ---- Calls. */

static serac_status read_message(thrift_client *client, const char *method, wire_value *result, serac_error *error)
{
    uint64_t kind;
    client->reply_bytes = 0;
    TRY(read_number(client, 4, &kind, error));
    if (kind != MESSAGE_REPLY && kind != MESSAGE_EXCEPTION)
        return fail_reply(client, "does not answer in plain Thrift (Kerberos and TLS are not supported)", error);
    TRY(read_value(client, &(wire_value){WIRE_STRING}, 0, error));
    TRY(read_value(client, &(wire_value){WIRE_I32}, 0, error));
    TRY(read_value(client, result, 0, error));
    if (kind == MESSAGE_EXCEPTION)
        return fail(error, SERAC_COMMIT_UNKNOWN, "the metastore at %s failed in %s: %s", client->address, method,
                    wire_text(result, 1, ""));
    return SERAC_OK;
}

serac_status thrift_call(thrift_client *client, const char *method, wire_value *arguments, wire_value **result,
                         serac_error *error)
{
    *result = wire_struct(client, NULL, 0);
    wire_value *name = wire_string(client, method);
    TRY_ALLOC(!client->failed, error);
    buffer message = {0};
    append_number(&message, MESSAGE_CALL, 4);
    append_value(&message, name);
    append_number(&message, 0, 4);
    append_value(&message, arguments);
    serac_status status = buffer_check(&message, error);
    for (size_t sent = 0; status == SERAC_OK && sent < message.size;) {
        ssize_t count = send(client->socket, message.data + sent, message.size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            status = fail(error, SERAC_IO, "the connection to the metastore at %s was lost", client->address);
        sent += count > 0 ? (size_t)count : 0;
    }
    buffer_free(&message);
    if (status == SERAC_OK)
        status = read_message(client, method, *result, error);
    /* A late reply would be taken for that of the next call. */
    if (status != SERAC_OK)
        thrift_close(client);
    return status;
}

static serac_status connect_to(thrift_client *client, slice address, serac_error *error)
{
    char *host = arena_string(client->arena, address);
    TRY_ALLOC(host && (client->address = arena_strdup(client->arena, host)), error);
    char *colon = strrchr(host, ':');
    if (colon)
        *colon = '\0';
    struct addrinfo *found;
    int code =
        getaddrinfo(host, colon ? colon + 1 : DEFAULT_PORT, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return fail(error, SERAC_IO, "cannot find the metastore at %s: %s", client->address, gai_strerror(code));
    struct timeval connecting = {CONNECT_TIMEOUT_SECONDS};
    struct timeval replying = {REPLY_TIMEOUT_SECONDS};
    int number = 0;
    for (const struct addrinfo *at = found; at && client->socket < 0; at = at->ai_next) {
        client->socket = system_stream_socket(at->ai_family);
        if (client->socket < 0 || setsockopt(client->socket, SOL_SOCKET, SO_SNDTIMEO, &connecting, sizeof connecting) ||
            setsockopt(client->socket, SOL_SOCKET, SO_RCVTIMEO, &replying, sizeof replying) ||
            connect(client->socket, at->ai_addr, at->ai_addrlen)) {
            number = errno;
            thrift_close(client);
        }
    }
    freeaddrinfo(found);
    return client->socket >= 0 ? SERAC_OK
                               : fail_errno(error, number, "cannot reach the metastore at %s", client->address);
}

serac_status thrift_connect(thrift_client *client, const char *uris, serac_error *error)
{
    thrift_close(client);
    client->incoming_at = client->incoming_size = 0;
    serac_status status = fail(error, SERAC_INVALID, "a Hive catalog needs a uri such as thrift://HOST:9083");
    for (const char *at = uris; status != SERAC_OK && (at = strstr(at, "thrift://"));) {
        at += strlen("thrift://");
        status = connect_to(client, slice_of(at, strcspn(at, ",/ ")), error);
    }
    return status;
}

void thrift_close(thrift_client *client)
{
    if (client->socket >= 0)
        close(client->socket);
    client->socket = -1;
}
