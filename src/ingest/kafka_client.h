/* A librdkafka consumer of one topic. Offsets live in the table, so none is committed to the brokers. */
#ifndef SERAC_INGEST_KAFKA_CLIENT_H
#define SERAC_INGEST_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "base/library.h"
#include "ingest/source.h"

/* clang-format off */
#define KAFKA_FUNCTIONS(X)                                                                                             \
    X(rd_kafka_conf_new) X(rd_kafka_conf_set) X(rd_kafka_conf_destroy) X(rd_kafka_conf_set_opaque)                     \
    X(rd_kafka_conf_set_rebalance_cb) X(rd_kafka_conf_set_log_cb) X(rd_kafka_new) X(rd_kafka_destroy)                  \
    X(rd_kafka_err2str) X(rd_kafka_poll_set_consumer) X(rd_kafka_consumer_close) X(rd_kafka_queue_get_consumer)        \
    X(rd_kafka_queue_destroy) X(rd_kafka_consume_batch_queue) X(rd_kafka_message_destroy) X(rd_kafka_message_errstr)   \
    X(rd_kafka_subscribe) X(rd_kafka_assign) X(rd_kafka_topic_new) X(rd_kafka_topic_destroy) X(rd_kafka_metadata)      \
    X(rd_kafka_metadata_destroy) X(rd_kafka_topic_partition_list_new) X(rd_kafka_topic_partition_list_add)             \
    X(rd_kafka_topic_partition_list_destroy) X(rd_kafka_get_watermark_offsets) X(rd_kafka_offsets_for_times)     \
    X(rd_kafka_query_watermark_offsets) X(rd_kafka_message_timestamp) X(rd_kafka_clusterid) X(rd_kafka_mem_free)
/* clang-format on */

typedef struct kafka_api {
    KAFKA_FUNCTIONS(LIBRARY_MEMBER)
} kafka_api;

typedef struct kafka_client {
    kafka_api api;
    const kafka_options *options;
    rd_kafka_t *consumer;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *queue;
} kafka_client;

typedef void kafka_rebalance(rd_kafka_t *consumer, rd_kafka_resp_err_t code, rd_kafka_topic_partition_list_t *list,
                             void *argument);

/* In a group, `rebalance` is called while the queue is read or the client closed. Close it even when this fails. */
serac_status kafka_client_open(kafka_client *client, const kafka_options *options, kafka_rebalance *rebalance,
                               void *argument, serac_error *error);
void kafka_client_close(kafka_client *client);

serac_status kafka_client_count_partitions(const kafka_client *client, size_t *count, serac_error *error);
/* A hash of the cluster's id, or 0 if it has none. It is known once partitions have been counted. */
int64_t kafka_client_cluster_mark(const kafka_client *client);
/* The lowest offset that a partition still has. */
serac_status kafka_client_first_offset(const kafka_client *client, int32_t partition, int64_t *offset,
                                       serac_error *error);
serac_status kafka_client_join_group(const kafka_client *client, serac_error *error);

/* Turns a code into "cannot ACTION the topic...". */
serac_status kafka_client_check(const kafka_client *client, rd_kafka_resp_err_t code, const char *action,
                                serac_error *error);

#endif
