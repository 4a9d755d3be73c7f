#include "ingest/kafka_client.h"

#include "types/murmur3.h"

#define CONNECT_MS 10000
#define FETCH_BYTES "4194304"

static const library_spec kafka_library = {SYSTEM_LIBRARY("rdkafka", ".1"), "Kafka", "the package librdkafka1",
                                           KAFKA_FUNCTIONS(LIBRARY_SYMBOL)};

/* The user's settings come after the first list, and cannot undo the second, on which exactly-once delivery rests. */
static const property default_settings[] = {
    {"client.id", "serac"},
    /* Under a backlog a fetch brings one partition's records, all at once, and the queue has room for one more. */
    {"max.partition.fetch.bytes", FETCH_BYTES},
    {"queued.max.messages.kbytes", "6144"},
    {"queued.min.messages", "100000"},
    {"fetch.wait.max.ms", "100"},
};
static const property fixed_settings[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {"auto.offset.reset", "error"},
    {"partition.assignment.strategy", "range,roundrobin"},
};

serac_status kafka_client_check(const kafka_client *client, rd_kafka_resp_err_t code, const char *action,
                                serac_error *error)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return SERAC_OK;
    return fail(error, SERAC_IO, "cannot %s the topic %s at %s: %s", action, client->options->topic,
                client->options->brokers, client->api.rd_kafka_err2str(code));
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

static serac_status start_consumer(kafka_client *client, rd_kafka_conf_t *settings, serac_error *error)
{
    const kafka_api *api = &client->api;
    const kafka_options *options = client->options;
    const property own[] = {{"bootstrap.servers", options->brokers},
                            {"group.id", options->group ? options->group : "serac"}};
    TRY(apply(api, settings, default_settings, COUNT_OF(default_settings), error));
    /* The library refuses a fetch that is smaller than the largest message. */
    if (!properties_get(&options->settings, "message.max.bytes", NULL))
        TRY(apply(api, settings, &(property){"fetch.max.bytes", FETCH_BYTES}, 1, error));
    TRY(apply(api, settings, own, COUNT_OF(own), error));
    TRY(apply(api, settings, options->settings.items, options->settings.count, error));
    TRY(apply(api, settings, fixed_settings, COUNT_OF(fixed_settings), error));
    char problem[512];
    client->consumer = api->rd_kafka_new(RD_KAFKA_CONSUMER, settings, problem, sizeof problem);
    return client->consumer ? SERAC_OK : fail(error, SERAC_INVALID, "cannot start a Kafka consumer: %s", problem);
}

serac_status kafka_client_open(kafka_client *client, const kafka_options *options, kafka_rebalance *rebalance,
                               void *argument, serac_error *error)
{
    const kafka_api *api = &client->api;
    *client = (kafka_client){.options = options};
    TRY(library_load(&kafka_library, &client->api, error));
    rd_kafka_conf_t *settings = api->rd_kafka_conf_new();
    api->rd_kafka_conf_set_opaque(settings, argument);
    api->rd_kafka_conf_set_log_cb(settings, NULL);
    if (options->group)
        api->rd_kafka_conf_set_rebalance_cb(settings, rebalance);
    serac_status status = start_consumer(client, settings, error);
    if (status != SERAC_OK) {
        api->rd_kafka_conf_destroy(settings);
        return status;
    }
    api->rd_kafka_poll_set_consumer(client->consumer);
    client->queue = api->rd_kafka_queue_get_consumer(client->consumer);
    if (!client->queue)
        return fail(error, SERAC_INVALID, "the Kafka setting group.id cannot be empty");
    client->topic = api->rd_kafka_topic_new(client->consumer, options->topic, NULL);
    return client->topic ? SERAC_OK : fail(error, SERAC_INVALID, "'%s' cannot be the name of a topic", options->topic);
}

void kafka_client_close(kafka_client *client)
{
    if (client->topic)
        client->api.rd_kafka_topic_destroy(client->topic);
    if (client->queue)
        client->api.rd_kafka_queue_destroy(client->queue);
    if (client->consumer) {
        client->api.rd_kafka_consumer_close(client->consumer);
        client->api.rd_kafka_destroy(client->consumer);
    }
    *client = (kafka_client){0};
}

serac_status kafka_client_count_partitions(const kafka_client *client, size_t *count, serac_error *error)
{
    const struct rd_kafka_metadata *found;
    rd_kafka_resp_err_t code = client->api.rd_kafka_metadata(client->consumer, 0, client->topic, &found, CONNECT_MS);
    TRY(kafka_client_check(client, code, "reach", error));
    code = found->topic_cnt == 1 ? found->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    *count = code ? 0 : (size_t)found->topics[0].partition_cnt;
    client->api.rd_kafka_metadata_destroy(found);
    return kafka_client_check(client, code, "find", error);
}

int64_t kafka_client_cluster_mark(const kafka_client *client)
{
    char *id = client->api.rd_kafka_clusterid(client->consumer, CONNECT_MS);
    if (!id)
        return 0;
    int64_t mark = murmur3_bytes(slice_from_string(id));
    client->api.rd_kafka_mem_free(client->consumer, id);
    return mark;
}

serac_status kafka_client_first_offset(const kafka_client *client, int32_t partition, int64_t *offset,
                                       serac_error *error)
{
    rd_kafka_resp_err_t code = client->api.rd_kafka_query_watermark_offsets(
        client->consumer, client->options->topic, partition, offset, &(int64_t){0}, CONNECT_MS);
    return kafka_client_check(client, code, "read", error);
}

serac_status kafka_client_join_group(const kafka_client *client, serac_error *error)
{
    rd_kafka_topic_partition_list_t *topics = client->api.rd_kafka_topic_partition_list_new(1);
    client->api.rd_kafka_topic_partition_list_add(topics, client->options->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = client->api.rd_kafka_subscribe(client->consumer, topics);
    client->api.rd_kafka_topic_partition_list_destroy(topics);
    return kafka_client_check(client, code, "subscribe to", error);
}
