/* Signatures against AWS's published example, the text formats of web services, and an instance's role from a mock. */
#include "support/unit.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "net/aws_sources.h"
#include "net/timestamp.h"
#include "net/url.h"
#include "net/xml.h"

static serac_context *context;
static arena memory;

/* "Example: GET Object" in the S3 API reference, "Signature Calculations for the Authorization Header". */
static void the_documented_request_gets_the_documented_signature(void **state)
{
    aws_credentials keys = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
    sigv4_scope scope = {"us-east-1", "s3"};
    assert_true(timestamp_parse("Fri, 24 May 2013 00:00:00 GMT", &scope.now_ms));
    http_request request = {"GET", "https://examplebucket.s3.amazonaws.com/test.txt"};
    assert_true(http_set_header(&memory, &request, "Range", " bytes=0-9 "));
    assert_ok(sigv4_sign(context, &memory, &keys, scope, &request, error));
    assert_non_null(strstr(properties_get(&request.headers, "authorization", ""),
                           "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
}

static const xml_element *parsed(const char *document)
{
    const xml_element *root;
    assert_ok(xml_parse(&memory, slice_from_string(document), &root, error));
    return root;
}

static void xml_is_read_whole_or_not_at_all(void **state)
{
    const xml_element *root =
        parsed(" \n<?xml version='1.0'?><s:R xmlns:s='u'><KeyCount>1</KeyCount><Empty a='b'/>"
               "<In> <s:Key>a&amp;&#x17C;<!-- x --><![CDATA[<]]></s:Key> </In><Key>2</Key></s:R>");
    assert_true(xml_is(root, "R"));
    const xml_element *in = xml_find(root, NULL, "In");
    const xml_element *key = xml_find(in, NULL, "Key");
    assert_string_equal(key->text, "a&ż<");
    assert_string_equal(in->text, "");
    assert_null(xml_find(in, key, "Key"));
    assert_string_equal(xml_find(root, key, "Key")->text, "2");
    assert_string_equal(properties_get(&xml_find(root, NULL, "Empty")->attributes, "a", ""), "b");
    assert_null(parsed("<R><Key>1</Key><Cut>"));
    assert_null(parsed("<!DOCTYPE R [<!ENTITY a 'b'>]><R>&a;</R>"));
    assert_string_equal(xml_text(parsed("Bad Gateway"), "Key"), "");
}

static void text_survives_xml_and_urls(void **state)
{
    buffer document = {0};
    xml_append_element(&document, "Key", "<a&b>\r\n'ż\"");
    assert_string_equal(parsed(buffer_finish(&document, &memory))->text, "<a&b>\r\n'ż\"");
    assert_string_equal(url_encode_form(&memory, (property[]){{"a b", "+%ż"}, {"none"}}, 2), "a%20b=%2B%25%C5%BC");
    assert_string_equal(url_decode(&memory, slice_from_string("%2B+%C5%bc%zz%4")), "++ż%zz%4");
    assert_true(slice_equal(url_split("https://me:p@ss@host:1/a@b?c").host, slice_from_string("host:1")));
}

static void *act_as_metadata_service(void *listener)
{
    static const struct {
        const char *line;
        const char *header;
        const char *reply;
    } steps[] = {
        {"PUT /latest/api/token ", "x-aws-ec2-metadata-token-ttl-seconds: ", "session"},
        {"GET /latest/meta-data/iam/security-credentials/ ", "x-aws-ec2-metadata-token: session", "lake\n"},
        {"GET /latest/meta-data/iam/security-credentials/lake ", "x-aws-ec2-metadata-token: session",
         "{\"AccessKeyId\":\"id\",\"SecretAccessKey\":\"key\",\"Token\":\"t\",\"Expiration\":\"1970-01-02T00:00:"
         "00Z\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        int connection = accept(*(int *)listener, NULL, NULL);
        char request[2048] = "";
        bool expected = read(connection, request, sizeof request - 1) > 0 && strstr(request, steps[i].line) &&
                        strstr(request, steps[i].header);
        dprintf(connection, "HTTP/1.0 %d -\r\n\r\n%s", expected ? 200 : 400, steps[i].reply);
        close(connection);
    }
    return NULL;
}

static void an_instances_role_is_fetched_with_a_session_token(void **state)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 4), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    pthread_t server;
    assert_int_equal(pthread_create(&server, NULL, act_as_metadata_service, &listener), 0);
    const char *endpoint = arena_printf(&memory, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    aws_credentials found;
    assert_ok(aws_instance_credentials(context, endpoint, &memory, &found, error));
    pthread_join(server, NULL);
    close(listener);
    assert_string_equal(found.secret_access_key, "key");
    assert_int_equal(found.expires_ms, 86400000);
}

int main(void)
{
    assert_ok(serac_context_new(NULL, &context, error));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_request_gets_the_documented_signature),
        cmocka_unit_test(xml_is_read_whole_or_not_at_all),
        cmocka_unit_test(text_survives_xml_and_urls),
        cmocka_unit_test(an_instances_role_is_fetched_with_a_session_token),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    serac_context_free(context);
    arena_free(&memory);
    return failures;
}
