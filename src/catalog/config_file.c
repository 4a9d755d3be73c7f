#include "catalog/config_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

#include "base/text.h"

/* Aliases let a short file stand for an endless tree. */
#define CONFIG_DEPTH_MAX 8
#define CONFIG_NODES_MAX 10000

/* In order of preference. A NULL variable means the current folder. */
static const struct {
    const char *variable;
    const char *file_name;
} places[] = {
    {"SERAC_HOME", ".serac.yaml"},         {NULL, ".serac.yaml"},       {"HOME", ".serac.yaml"},
    {"PYICEBERG_HOME", ".pyiceberg.yaml"}, {"HOME", ".pyiceberg.yaml"}, {NULL, ".pyiceberg.yaml"},
};

catalog_config *configuration_find(const configuration *config, const char *name)
{
    for (size_t i = 0; i < config->catalogs.count; i++) {
        if (text_is_word(slice_from_string(name), config->catalogs.items[i]->name))
            return config->catalogs.items[i];
    }
    return NULL;
}

catalog_config *configuration_add(arena *arena, configuration *config, const char *name)
{
    catalog_config *catalog = configuration_find(config, name);
    if (catalog)
        return catalog;
    catalog = arena_new(arena, catalog_config, 1);
    bool added = catalog && (catalog->name = arena_strdup(arena, name)) && list_push(arena, &config->catalogs, catalog);
    return added ? catalog : NULL;
}

typedef struct config_reader {
    arena *arena;
    yaml_document_t document;
    size_t nodes_read;
} config_reader;

static serac_status fail_at(const yaml_node_t *node, const char *complaint, serac_error *error)
{
    return fail(error, SERAC_INVALID, "line %zu: %s", node->start_mark.line + 1, complaint);
}

static const char *scalar_text(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* A key with nothing after it stands for an empty mapping. */
static serac_status count_pairs(const yaml_node_t *node, size_t *count, serac_error *error)
{
    *count = 0;
    if (node->type == YAML_MAPPING_NODE)
        *count = (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    else if (!scalar_text(node) || *scalar_text(node))
        return fail_at(node, "expected lines of the form 'key: value'", error);
    return SERAC_OK;
}

static serac_status read_pair(config_reader *reader, const yaml_node_t *mapping, size_t index, const char **key,
                              const yaml_node_t **member, serac_error *error)
{
    const yaml_node_pair_t *pair = &mapping->data.mapping.pairs.start[index];
    *key = scalar_text(yaml_document_get_node(&reader->document, pair->key));
    *member = yaml_document_get_node(&reader->document, pair->value);
    if (++reader->nodes_read > CONFIG_NODES_MAX)
        return fail_at(mapping, "the file has too many keys", error);
    return *key ? SERAC_OK : fail_at(mapping, "a key must be text", error);
}

static serac_status read_settings(config_reader *reader, const yaml_node_t *node, const char *prefix, int depth,
                                  properties *settings, serac_error *error)
{
    if (depth > CONFIG_DEPTH_MAX)
        return fail_at(node, "the keys are nested too deeply", error);
    size_t count;
    TRY(count_pairs(node, &count, error));
    for (size_t i = 0; i < count; i++) {
        const char *key;
        const yaml_node_t *member;
        TRY(read_pair(reader, node, i, &key, &member, error));
        const char *text = scalar_text(member);
        TRY_ALLOC(key = arena_printf(reader->arena, "%s%s%s", prefix, key, text ? "" : "."), error);
        if (!text)
            TRY(read_settings(reader, member, key, depth + 1, settings, error));
        else if (*text)
            TRY_ALLOC(properties_set(reader->arena, settings, key, text), error);
    }
    return SERAC_OK;
}

static serac_status read_catalogs(config_reader *reader, const yaml_node_t *node, configuration *config,
                                  serac_error *error)
{
    size_t count;
    TRY(count_pairs(node, &count, error));
    for (size_t i = 0; i < count; i++) {
        const char *name;
        const yaml_node_t *member;
        TRY(read_pair(reader, node, i, &name, &member, error));
        catalog_config *catalog = configuration_add(reader->arena, config, name);
        TRY_ALLOC(catalog, error);
        TRY(read_settings(reader, member, "", 0, &catalog->settings, error));
    }
    return SERAC_OK;
}

static serac_status read_document(config_reader *reader, configuration *config, serac_error *error)
{
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
    size_t count = 0;
    if (root)
        TRY(count_pairs(root, &count, error));
    for (size_t i = 0; i < count; i++) {
        const char *key;
        const yaml_node_t *member;
        TRY(read_pair(reader, root, i, &key, &member, error));
        if (text_is_word(slice_from_string(key), "catalog"))
            TRY(read_catalogs(reader, member, config, error));
        else if (text_is_word(slice_from_string(key), "default-catalog") && scalar_text(member))
            TRY_ALLOC(config->default_catalog = arena_strdup(reader->arena, scalar_text(member)), error);
    }
    return SERAC_OK;
}

static serac_status parse_file(arena *arena, FILE *file, configuration *config, serac_error *error)
{
    yaml_parser_t parser;
    TRY_ALLOC(yaml_parser_initialize(&parser), error);
    yaml_parser_set_input_file(&parser, file);
    config_reader reader = {arena};
    serac_status status;
    if (yaml_parser_load(&parser, &reader.document)) {
        status = read_document(&reader, config, error);
        yaml_document_delete(&reader.document);
    } else {
        status = fail(error, SERAC_INVALID, "line %zu: %s", parser.problem_mark.line + 1,
                      parser.problem ? parser.problem : "cannot be read");
    }
    yaml_parser_delete(&parser);
    return status;
}

serac_status configuration_read_file(arena *arena, configuration *config, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *folder = places[i].variable ? getenv(places[i].variable) : ".";
        if (!folder || !*folder)
            continue;
        const char *path = arena_printf(arena, "%s/%s", folder, places[i].file_name);
        TRY_ALLOC(path, error);
        FILE *file = fopen(path, "re");
        if (!file && (errno == ENOENT || errno == ENOTDIR))
            continue;
        if (!file)
            return fail_errno(error, errno, "cannot read %s", path);
        serac_status status = parse_file(arena, file, config, error);
        (void)fclose(file);
        return error_prefix(error, status, "%s", path);
    }
    return SERAC_OK;
}
