/* Records from a Kafka topic, through librdkafka. Offsets live in the table, so none is committed to the brokers. */
#include <librdkafka/rdkafka.h>

#include "base/calendar.h"
#include "base/library.h"
#include "base/memory.h"
#include "ingest/source.h"

#define CONNECT_MS 10000
#define PARTITION_CHECK_MS 30000
#define NUDGE_MS 200
#define NUDGE_RECORDS 50000

/* clang-format off */
#define KAFKA_FUNCTIONS(X)                                                                                             \
    X(rd_kafka_conf_new) X(rd_kafka_conf_set) X(rd_kafka_conf_destroy) X(rd_kafka_conf_set_opaque)                     \
    X(rd_kafka_conf_set_rebalance_cb) X(rd_kafka_conf_set_log_cb) X(rd_kafka_new) X(rd_kafka_destroy)                  \
    X(rd_kafka_err2str) X(rd_kafka_poll_set_consumer) X(rd_kafka_consumer_poll) X(rd_kafka_consumer_close)             \
    X(rd_kafka_message_destroy) X(rd_kafka_message_errstr) X(rd_kafka_subscribe) X(rd_kafka_assign)                    \
    X(rd_kafka_topic_new) X(rd_kafka_topic_destroy) X(rd_kafka_metadata) X(rd_kafka_metadata_destroy)                  \
    X(rd_kafka_topic_partition_list_new) X(rd_kafka_topic_partition_list_add) X(rd_kafka_topic_partition_list_destroy) \
    X(rd_kafka_get_watermark_offsets) X(rd_kafka_query_watermark_offsets)
/* clang-format on */

typedef struct kafka_api {
    KAFKA_FUNCTIONS(LIBRARY_MEMBER)
} kafka_api;

static const library_spec kafka_library = {"librdkafka.so.1", "Kafka", "the package librdkafka1",
                                           KAFKA_FUNCTIONS(LIBRARY_SYMBOL)};

/* The user's settings come after the first list, and cannot undo the second, on which exactly-once delivery rests. */
static const property default_settings[] = {
    {"client.id", "serac"},
    {"queued.min.messages", "150000"},
    {"queued.max.messages.kbytes", "32768"},
    {"fetch.wait.max.ms", "100"},
};
static const property fixed_settings[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {"auto.offset.reset", "error"},
    {"partition.assignment.strategy", "range,roundrobin"},
};

typedef struct partition_state {
    bool assigned;
    bool at_end;
    int64_t next_offset;
} partition_state;

typedef struct kafka_source {
    record_source base;
    kafka_api api;
    const kafka_options *options;
    rd_kafka_t *consumer;
    rd_kafka_topic_t *topic;
    rd_kafka_message_t *message;
    LIST(partition_state) partitions;
    bool reassigned;
    bool assigning; /* it has partitions, or waits to start on them */
    bool started;   /* on those partitions */
    bool closing;
    bool out_of_memory;
    int64_t checked_ms;
    int64_t record_count;
} kafka_source;

static serac_status check(const kafka_source *kafka, rd_kafka_resp_err_t code, const char *action, serac_error *error)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return SERAC_OK;
    return fail(error, SERAC_IO, "cannot %s the topic %s at %s: %s", action, kafka->options->topic,
                kafka->options->brokers, kafka->api.rd_kafka_err2str(code));
}

static bool know_partitions(kafka_source *kafka, size_t count)
{
    while (kafka->partitions.count < count) {
        if (count > LIMIT_PARTITIONS || !list_push(NULL, &kafka->partitions, (partition_state){0}))
            return false;
    }
    return true;
}

/* Outside a group every partition is read, those added later too. */
static serac_status find_partitions(kafka_source *kafka, serac_error *error)
{
    const struct rd_kafka_metadata *found;
    kafka->checked_ms = clock_steady_ms();
    TRY(check(kafka, kafka->api.rd_kafka_metadata(kafka->consumer, 0, kafka->topic, &found, CONNECT_MS), "reach",
              error));
    rd_kafka_resp_err_t code = found->topic_cnt == 1 ? found->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    size_t count = code ? 0 : (size_t)found->topics[0].partition_cnt;
    kafka->api.rd_kafka_metadata_destroy(found);
    TRY(check(kafka, code, "find", error));
    if (kafka->options->group || count <= kafka->partitions.count)
        return SERAC_OK;
    TRY_ALLOC(know_partitions(kafka, count), error);
    for (size_t i = 0; i < count; i++)
        kafka->partitions.items[i].assigned = true;
    kafka->assigning = true;
    kafka->reassigned = true;
    return SERAC_OK;
}

/* New partitions start in resume_kafka(), once the table has said where. */
static void on_rebalance(rd_kafka_t *consumer, rd_kafka_resp_err_t code, rd_kafka_topic_partition_list_t *list,
                         void *argument)
{
    kafka_source *kafka = argument;
    kafka->assigning = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS && !kafka->closing;
    kafka->reassigned = true;
    kafka->started = false;
    kafka->partitions.count = 0;
    for (int i = 0; kafka->assigning && i < list->cnt; i++) {
        if (know_partitions(kafka, (size_t)list->elems[i].partition + 1))
            kafka->partitions.items[list->elems[i].partition].assigned = true;
        else
            kafka->out_of_memory = true;
    }
    if (!kafka->assigning)
        kafka->api.rd_kafka_assign(consumer, NULL);
}

static serac_status connect_kafka(kafka_source *kafka, serac_error *error);

static void disconnect_kafka(kafka_source *kafka)
{
    kafka->closing = true;
    if (kafka->message)
        kafka->api.rd_kafka_message_destroy(kafka->message);
    if (kafka->topic)
        kafka->api.rd_kafka_topic_destroy(kafka->topic);
    if (kafka->consumer) {
        /* A rebalance that was never answered would hold up the close. */
        if (kafka->options->group && kafka->assigning && !kafka->started)
            kafka->api.rd_kafka_assign(kafka->consumer, NULL);
        kafka->api.rd_kafka_consumer_close(kafka->consumer);
        kafka->api.rd_kafka_destroy(kafka->consumer);
    }
    memory_free(kafka->partitions.items);
    *kafka = (kafka_source){.base = kafka->base, .options = kafka->options};
}

static serac_status resume_kafka(record_source *base, const partition_offsets *offsets, serac_error *error)
{
    kafka_source *kafka = (kafka_source *)base;
    TRY_ALLOC(!kafka->out_of_memory, error);
    /* Going back takes a new consumer: librdkafka 2.0 aborts when partitions are assigned again as they stop. */
    if (kafka->started) {
        disconnect_kafka(kafka);
        return connect_kafka(kafka, error);
    }
    if (!kafka->assigning)
        return SERAC_OK;
    kafka->started = true;
    rd_kafka_topic_partition_list_t *list = kafka->api.rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < kafka->partitions.count; i++) {
        partition_state *partition = &kafka->partitions.items[i];
        partition->at_end = false;
        partition->next_offset = i < offsets->count ? offsets->items[i] : 0;
        if (partition->assigned)
            kafka->api.rd_kafka_topic_partition_list_add(list, base->topic, (int32_t)i)->offset =
                partition->next_offset > 0 ? partition->next_offset : RD_KAFKA_OFFSET_BEGINNING;
    }
    rd_kafka_resp_err_t code = kafka->api.rd_kafka_assign(kafka->consumer, list);
    kafka->api.rd_kafka_topic_partition_list_destroy(list);
    return check(kafka, code, "read", error);
}

static int64_t partition_lag(const kafka_source *kafka, size_t index)
{
    const partition_state *partition = &kafka->partitions.items[index];
    int64_t low = 0;
    int64_t high = 0;
    if (partition->assigned && !partition->at_end)
        kafka->api.rd_kafka_get_watermark_offsets(kafka->consumer, kafka->base.topic, (int32_t)index, &low, &high);
    return MAX(high - MAX(partition->next_offset, low), 0);
}

static int64_t kafka_lag(record_source *base)
{
    int64_t lag = 0;
    for (size_t i = 0; i < ((kafka_source *)base)->partitions.count; i++)
        lag += partition_lag((kafka_source *)base, i);
    return lag;
}

/* Before version 2.2, librdkafka stops fetching for a second once its queue was full, unless a request wakes it. */
static void nudge_fetcher(kafka_source *kafka)
{
    size_t behind = 0;
    for (size_t i = 1; i < kafka->partitions.count; i++)
        behind = partition_lag(kafka, i) > partition_lag(kafka, behind) ? i : behind;
    int64_t low;
    int64_t high;
    if (kafka->partitions.count > 0 && partition_lag(kafka, behind) > 0)
        kafka->api.rd_kafka_query_watermark_offsets(kafka->consumer, kafka->base.topic, (int32_t)behind, &low, &high,
                                                    NUDGE_MS);
}

static bool is_at_end(const kafka_source *kafka)
{
    for (size_t i = 0; i < kafka->partitions.count; i++) {
        if (kafka->partitions.items[i].assigned && !kafka->partitions.items[i].at_end)
            return false;
    }
    return kafka->assigning;
}

static serac_status take_message(kafka_source *kafka, source_record *record, source_event *event, serac_error *error)
{
    const rd_kafka_message_t *message = kafka->message;
    rd_kafka_resp_err_t code = message->err;
    /* The library reconnects and rejoins by itself. */
    if (code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN ||
        code == RD_KAFKA_RESP_ERR__RESOLVE || code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
        code == RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED)
        return SERAC_OK;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return fail(error, SERAC_IO, "cannot read partition %d of the topic %s: %s", message->partition,
                    kafka->base.topic, kafka->api.rd_kafka_message_errstr(message));
    if ((size_t)message->partition >= kafka->partitions.count)
        return SERAC_OK;
    partition_state *partition = &kafka->partitions.items[message->partition];
    partition->at_end = code == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (partition->at_end || message->offset < partition->next_offset)
        return SERAC_OK;
    partition->next_offset = message->offset + 1;
    *record = (source_record){slice_of(message->payload, message->len), slice_of(message->key, message->key_len),
                              message->partition, message->offset};
    *event = SOURCE_RECORD;
    return SERAC_OK;
}

static serac_status next_message(record_source *base, int wait_ms, source_record *record, source_event *event,
                                 serac_error *error)
{
    kafka_source *kafka = (kafka_source *)base;
    if (kafka->message)
        kafka->api.rd_kafka_message_destroy(kafka->message);
    kafka->message = NULL;
    *event = kafka->reassigned ? SOURCE_REASSIGNED : SOURCE_IDLE;
    if (kafka->reassigned) {
        kafka->reassigned = false;
        return SERAC_OK;
    }
    kafka->message = kafka->api.rd_kafka_consumer_poll(kafka->consumer, 0);
    if (!kafka->message && !kafka->reassigned && kafka->options->stop_at_end && is_at_end(kafka)) {
        *event = SOURCE_ENDED;
        return SERAC_OK;
    }
    if (!kafka->message || ++kafka->record_count % NUDGE_RECORDS == 0) {
        nudge_fetcher(kafka);
        /* Brokers that are away for now are no reason to stop. */
        if (clock_steady_ms() - kafka->checked_ms > PARTITION_CHECK_MS)
            (void)find_partitions(kafka, NULL);
    }
    if (!kafka->message && !kafka->reassigned)
        kafka->message = kafka->api.rd_kafka_consumer_poll(kafka->consumer, wait_ms);
    return kafka->message ? take_message(kafka, record, event, error) : SERAC_OK;
}

static void close_kafka(record_source *base)
{
    disconnect_kafka((kafka_source *)base);
    memory_free(base);
}

/* The library's own message would repeat the value, which may be a password. */
static serac_status apply(const kafka_api *api, rd_kafka_conf_t *settings, const property *items, size_t count,
                          serac_error *error)
{
    for (size_t i = 0; i < count; i++) {
        char ignored[256];
        rd_kafka_conf_res_t result =
            api->rd_kafka_conf_set(settings, items[i].key, items[i].value, ignored, sizeof ignored);
        if (result != RD_KAFKA_CONF_OK)
            return fail(error, SERAC_INVALID, "the Kafka setting %s %s", items[i].key,
                        result == RD_KAFKA_CONF_UNKNOWN ? "does not exist" : "has a value that librdkafka refuses");
    }
    return SERAC_OK;
}

static serac_status start_consumer(kafka_source *kafka, rd_kafka_conf_t *settings, serac_error *error)
{
    const kafka_api *api = &kafka->api;
    const kafka_options *options = kafka->options;
    const property own[] = {{"bootstrap.servers", options->brokers},
                            {"group.id", options->group ? options->group : "serac"}};
    TRY(apply(api, settings, default_settings, COUNT_OF(default_settings), error));
    TRY(apply(api, settings, own, COUNT_OF(own), error));
    TRY(apply(api, settings, options->settings.items, options->settings.count, error));
    TRY(apply(api, settings, fixed_settings, COUNT_OF(fixed_settings), error));
    api->rd_kafka_conf_set_opaque(settings, kafka);
    api->rd_kafka_conf_set_log_cb(settings, NULL);
    if (options->group)
        api->rd_kafka_conf_set_rebalance_cb(settings, on_rebalance);
    char problem[512];
    kafka->consumer = api->rd_kafka_new(RD_KAFKA_CONSUMER, settings, problem, sizeof problem);
    return kafka->consumer ? SERAC_OK : fail(error, SERAC_INVALID, "cannot start a Kafka consumer: %s", problem);
}

static serac_status connect_kafka(kafka_source *kafka, serac_error *error)
{
    const kafka_api *api = &kafka->api;
    kafka->reassigned = true;
    TRY(library_load(&kafka_library, &kafka->api, error));
    rd_kafka_conf_t *settings = api->rd_kafka_conf_new();
    serac_status status = start_consumer(kafka, settings, error);
    if (status != SERAC_OK) {
        api->rd_kafka_conf_destroy(settings);
        return status;
    }
    api->rd_kafka_poll_set_consumer(kafka->consumer);
    kafka->topic = api->rd_kafka_topic_new(kafka->consumer, kafka->base.topic, NULL);
    if (!kafka->topic)
        return fail(error, SERAC_INVALID, "'%s' cannot be the name of a topic", kafka->base.topic);
    TRY(find_partitions(kafka, error));
    if (!kafka->options->group)
        return SERAC_OK;
    rd_kafka_topic_partition_list_t *topics = api->rd_kafka_topic_partition_list_new(1);
    api->rd_kafka_topic_partition_list_add(topics, kafka->base.topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = api->rd_kafka_subscribe(kafka->consumer, topics);
    api->rd_kafka_topic_partition_list_destroy(topics);
    return check(kafka, code, "subscribe to", error);
}

serac_status kafka_source_open(const kafka_options *options, record_source **source, serac_error *error)
{
    kafka_source *kafka = memory_new(kafka_source, 1);
    TRY_ALLOC(kafka, error);
    kafka->base = (record_source){options->topic, next_message, resume_kafka, kafka_lag, close_kafka};
    kafka->options = options;
    serac_status status = connect_kafka(kafka, error);
    if (status == SERAC_OK)
        *source = &kafka->base;
    else
        close_kafka(&kafka->base);
    return status;
}
