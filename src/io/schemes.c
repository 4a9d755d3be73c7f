/* Which store serves which scheme. */
#include "base/text.h"
#include "io/remote/object_store.h"

static const struct {
    const char *scheme;
    const store_type *type;
} schemes[] = {
    {"", &local_store},          {"file", &local_store},       {"s3", &s3_store},       {"s3a", &s3_store},
    {"s3n", &s3_store},          {"gs", &gcs_store},           {"gcs", &gcs_store},     {"abfs", &azure_store},
    {"abfss", &azure_store},     {"wasb", &azure_store},       {"wasbs", &azure_store}, {"hdfs", &webhdfs_store},
    {"webhdfs", &webhdfs_store}, {"swebhdfs", &webhdfs_store}, {"http", &web_store},    {"https", &web_store},
};

const store_type *store_for_scheme(slice scheme)
{
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (text_is_word(scheme, schemes[i].scheme))
            return schemes[i].type;
    }
    return NULL;
}
