#include "io/remote/azure_account.h"

#include <stdio.h>

#include "base/base64.h"
#include "base/calendar.h"
#include "base/text.h"
#include "net/crypto.h"
#include "net/secret_file.h"
#include "net/timestamp.h"
#include "net/url.h"

#define API_VERSION "2021-08-06"
#define STORAGE_RESOURCE "https://storage.azure.com/"

/* A location names its own host, and credentials must not follow it to a stranger's. */
static const char *const known_domains[] = {"core.windows.net", "core.chinacloudapi.cn", "core.usgovcloudapi.net",
                                            "fabric.microsoft.com"};

typedef struct azure_account {
    const char *name;
    const char *host;      /* as the location has it, or "" */
    const char *endpoint;  /* or NULL */
    const char *key;       /* or NULL */
    const char *sas_token; /* or NULL */
} azure_account;

/* Java's properties end with the account's host or name, and PyIceberg's do not. */
static const char *account_setting(const object_call *call, const azure_account *account, const char *key)
{
    const char *endings[] = {account->host, account->name};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char whole[512];
        (void)snprintf(whole, sizeof whole, "%s.%s", key, endings[i] ? endings[i] : "");
        const char *found = object_setting(call, whole, NULL);
        if (found)
            return found;
    }
    return object_setting(call, key, NULL);
}

/* "Key=value;Key=value", or for Java a bare endpoint. */
static serac_status read_connection_string(arena *arena, const char *text, properties *parts, serac_error *error)
{
    if (text_starts_with(text, "http")) {
        TRY_ALLOC(properties_set(arena, parts, "BlobEndpoint", text), error);
        return SERAC_OK;
    }
    char *copy = arena_strdup(arena, text);
    TRY_ALLOC(copy, error);
    char *rest;
    for (char *part = strtok_r(copy, ";", &rest); part; part = strtok_r(NULL, ";", &rest)) {
        char *equals = strchr(part, '=');
        if (!equals)
            return fail(error, SERAC_INVALID, "adls.connection-string must be Key=value;Key=value");
        *equals = '\0';
        TRY_ALLOC(properties_set(arena, parts, part, equals + 1), error);
    }
    return SERAC_OK;
}

static serac_status find_account(object_call *call, azure_account *account, serac_error *error)
{
    arena *arena = &call->http.arena;
    const char *at = strchr(call->authority, '@');
    *account = (azure_account){.host = at ? at + 1 : ""};
    if (at)
        TRY_ALLOC(account->name = arena_string(arena, slice_of(at + 1, strcspn(at + 1, "."))), error);
    const char *connection = account_setting(call, account, "adls.connection-string");
    properties parts = {0};
    TRY(read_connection_string(arena, connection ? connection : environment_get("AZURE_STORAGE_CONNECTION_STRING", ""),
                               &parts, error));
    if (!at)
        account->name = object_setting(call, "adls.account-name", properties_get(&parts, "AccountName", NULL));
    if (!account->name)
        return fail(error, SERAC_INVALID, "%s names no account: set adls.account-name", call->location);
    account->endpoint = properties_get(&parts, "BlobEndpoint", NULL);
    account->key = object_setting(call, "adls.auth.shared-key.account.key",
                                  object_setting(call, "adls.account-key", properties_get(&parts, "AccountKey", NULL)));
    account->sas_token = account_setting(call, account, "adls.sas-token");
    if (!account->sas_token)
        account->sas_token = properties_get(&parts, "SharedAccessSignature", NULL);
    return SERAC_OK;
}

static serac_status append_endpoint(const object_call *call, const azure_account *account, buffer *url,
                                    serac_error *error)
{
    const char *scheme = object_setting(call, "adls.blob-storage-scheme", "https");
    const char *authority = object_setting(call, "adls.blob-storage-authority", NULL);
    const char *host = object_setting(call, "adls.account-host", NULL);
    const char *service = strchr(account->host, '.');
    const char *domain = service && strchr(service + 1, '.') ? strchr(service + 1, '.') + 1 : known_domains[0];
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(known_domains); i++)
        known |= strcmp(domain, known_domains[i]) == 0;

    if (account->name[strspn(account->name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return fail(error, SERAC_INVALID, "%s: '%s' is not the name of an account", call->location, account->name);
    if (account->endpoint)
        buffer_append(url, account->endpoint, url_trimmed(account->endpoint).size);
    else if (host)
        buffer_printf(url, "%s://%s", scheme, host);
    else if (authority && *authority == '.')
        buffer_printf(url, "%s://%s%s", scheme, account->name, authority);
    else if (authority)
        buffer_printf(url, "%s://%s/%s", scheme, authority, account->name);
    else if (known)
        buffer_printf(url, "https://%s.blob.%s", account->name, domain);
    else
        return fail(error, SERAC_INVALID, "%s is not at an Azure domain: set adls.account-host", call->location);
    return SERAC_OK;
}

serac_status azure_container_url(object_call *call, buffer *url, serac_error *error)
{
    azure_account account;
    TRY(find_account(call, &account, error));
    TRY(append_endpoint(call, &account, url, error));
    buffer_append_byte(url, '/');
    url_append_encoded(url, slice_of(call->authority, strcspn(call->authority, "@")));
    return SERAC_OK;
}

/* ---- Shared keys. */

/* NULL when memory ran out. */
static const char *text_to_sign(arena *arena, const char *account, http_request *request)
{
    static const char *const standard[] = {"content-md5",         "content-type", "date",
                                           "if-modified-since",   "if-match",     "if-none-match",
                                           "if-unmodified-since", "range"};
    url_parts url = url_split(request->url);
    properties query = {0};
    if (!url_parse_query(arena, url.query, &query))
        return NULL;
    buffer text = {0};
    buffer_printf(&text, "%s\n\n\n", request->method);
    if (request->body.size)
        buffer_printf(&text, "%zu", request->body.size);
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        buffer_printf(&text, "\n%s", properties_get(&request->headers, standard[i], ""));
    properties_sort(&request->headers);
    for (size_t i = 0; i < request->headers.count; i++) {
        if (text_starts_with(request->headers.items[i].key, "x-ms-"))
            buffer_printf(&text, "\n%s:%s", request->headers.items[i].key, request->headers.items[i].value);
    }
    buffer_printf(&text, "\n/%s%.*s", account, SLICE_ARGS(url.path));
    properties_sort(&query);
    for (size_t i = 0; i < query.count; i++)
        buffer_printf(&text, "\n%s:%s", query.items[i].key, query.items[i].value);
    return buffer_finish(&text, arena);
}

static serac_status sign_with_key(http_call *call, const azure_account *account, http_request *attempt,
                                  serac_error *error)
{
    const char *text = text_to_sign(&call->arena, account->name, attempt);
    TRY_ALLOC(text, error);
    buffer key = {0};
    uint8_t digest[SHA256_BYTES];
    serac_status status = base64_decode(&key, slice_from_string(account->key))
                              ? buffer_check(&key, error)
                              : fail(error, SERAC_DENIED, "the account key is not Base64");
    if (status == SERAC_OK)
        status = crypto_hmac_sha256(call->options->context, buffer_slice(&key), slice_from_string(text), digest, error);
    buffer_free(&key);
    TRY(status);
    const char *signature = base64_text(&call->arena, slice_of(digest, sizeof digest));
    const char *header = signature ? arena_printf(&call->arena, "SharedKey %s:%s", account->name, signature) : NULL;
    TRY_ALLOC(header && http_set_header(&call->arena, attempt, "authorization", header), error);
    return SERAC_OK;
}

/* ---- Tokens. */

/* App Service and Container Apps name an endpoint of their own. A virtual machine has the instance metadata service. */
static serac_status ask_managed_identity(http_call *call, const char *client, serac_error *error)
{
    const char *endpoint = environment_get("IDENTITY_ENDPOINT", NULL);
    property header = {"x-identity-header", environment_get("IDENTITY_HEADER", NULL)};
    buffer url = {0};
    if (endpoint && header.value) {
        buffer_printf(&url, "%s?api-version=2019-08-01", endpoint);
    } else {
        slice host = url_trimmed(environment_get("AZURE_POD_IDENTITY_AUTHORITY_HOST", "http://169.254.169.254"));
        buffer_printf(&url, "%.*s/metadata/identity/oauth2/token?api-version=2018-02-01", SLICE_ARGS(host));
        header = (property){"metadata", "true"};
    }
    url_append_query(&url, "resource", STORAGE_RESOURCE);
    url_append_query(&url, "client_id", client);
    return token_ask_machine(call, &url, header, error);
}

static serac_status build_token_request(void *argument, http_call *call, serac_error *error)
{
    arena *arena = &call->arena;
    const properties *settings = io_settings(((const object_store *)argument)->io);
    const char *tenant = properties_get(settings, "adls.tenant-id", environment_get("AZURE_TENANT_ID", NULL));
    const char *client = properties_get(settings, "adls.client-id", environment_get("AZURE_CLIENT_ID", NULL));
    bool uses_machine;
    TRY(properties_get_boolean(settings, "adls.use-managed-identity", false, &uses_machine, error));
    if (uses_machine)
        return ask_managed_identity(call, client, error);
    const char *secret = properties_get(settings, "adls.client-secret", environment_get("AZURE_CLIENT_SECRET", NULL));
    const char *token_file = secret ? NULL : environment_get("AZURE_FEDERATED_TOKEN_FILE", NULL);
    char *assertion = NULL;
    if (!tenant || !client ||
        !(secret || (token_file && secret_file_read(arena, token_file, &assertion, NULL) == SERAC_OK)))
        return fail(error, SERAC_DENIED,
                    "no Azure credentials were found: set adls.account-key, adls.sas-token, adls.token, "
                    "adls.use-managed-identity, or adls.tenant-id with adls.client-id and adls.client-secret");
    slice authority = url_trimmed(environment_get("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com"));
    property form[] = {
        {"grant_type", "client_credentials"},
        {"scope", STORAGE_RESOURCE ".default"},
        {"client_id", client},
        {"client_secret", secret},
        {"client_assertion_type", assertion ? "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" : NULL},
        {"client_assertion", assertion},
    };
    const char *url = arena_printf(arena, "%.*s/%s/oauth2/v2.0/token", SLICE_ARGS(authority), tenant);
    return http_set_form(call, url, form, COUNT_OF(form), error);
}

serac_status azure_create_tokens(object_store *store, serac_error *error)
{
    return object_create_tokens(store, build_token_request, error);
}

serac_status azure_authorize(http_call *http, http_request *attempt, serac_error *error)
{
    object_call *call = (object_call *)http;
    azure_account account;
    TRY(find_account(call, &account, error));
    TRY_ALLOC(http_set_header(&http->arena, attempt, "x-ms-version", API_VERSION) &&
                  http_set_header(&http->arena, attempt, "x-ms-date", timestamp_for_http(clock_now_ms()).text),
              error);
    if (account.sas_token) {
        attempt->url = arena_printf(&http->arena, "%s%c%s", attempt->url, strchr(attempt->url, '?') ? '&' : '?',
                                    account.sas_token + (*account.sas_token == '?'));
        TRY_ALLOC(attempt->url, error);
        return SERAC_OK;
    }
    const char *token = object_setting(call, "adls.token", NULL);
    if (token)
        return http_set_bearer(&http->arena, attempt, token, error);
    if (account.key)
        return sign_with_key(http, &account, attempt, error);
    if (object_setting_is_on(call, "adls.anon", false))
        return SERAC_OK;
    return token_source_authorize(call->store->state, &http->arena, attempt, error);
}
