"""What the stores document of paging, names and errors."""

import re
from urllib.parse import quote

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support import minio, web


def test_an_s3_listing_goes_past_its_first_page(serac, configure, s3, s3_store, local):
    tokens = []

    def short_pages(request):
        """MinIO's own pages, of one key each. The request is signed again, since its query changes."""
        if "list-type" not in request.query:
            return web.forward(s3.endpoint, request)
        tokens.append(request.query.get("continuation-token"))
        copy = AWSRequest("GET", f"{s3.endpoint}{request.target}&max-keys=1")
        S3SigV4Auth(Credentials(minio.ACCESS_KEY, minio.SECRET_KEY), "s3", "us-east-1").add_auth(copy)
        return web.forward(s3.endpoint, web.Request("GET", f"{request.target}&max-keys=1", dict(copy.headers), b""))

    folder = s3_store["warehouse"]
    client = s3.client()
    for number in range(3):
        client.put_object(Bucket=minio.BUCKET, Key=f"{folder.split('/')[-1]}/{number} +.csv", Body=f"id\n{number}\n")
    with web.serving(short_pages) as url:
        configure(s3_store, local, {"uri": "sqlite:///catalog.db", "s3.endpoint": url})
        serac.load("db.t", f"{folder}/*.csv")
    assert sorted(serac.scan("db.t")["id"].to_pylist()) == [0, 1, 2]
    assert len(set(tokens)) >= 3


def blob(name, attributes=""):
    properties = "<Content-Length>5</Content-Length><Last-Modified>Mon, 01 Jan 2024 00:00:00 GMT</Last-Modified>"
    return f"<Blob><Name{attributes}>{name}</Name><Properties>{properties}</Properties></Blob>"


@pytest.mark.sanitize
def test_an_azure_listing_follows_markers_past_an_empty_page_and_decodes_names(serac):
    odd = "in/\uffff.csv"
    pages = {
        None: (blob("in/a%41.csv"), "2!a=&amp;"),
        "2!a=&": ("", "3"),
        "3": (blob(quote(odd), ' Encoded="true"'), ""),
    }
    contents = {"/lake/in/a%2541.csv": b"id\n1\n", f"/lake/{quote(odd)}": b"id\n2\n"}

    def service(request):
        if request.query.get("comp") == "list":
            blobs, marker = pages[request.query.get("marker")]
            page = f"<EnumerationResults><Blobs>{blobs}</Blobs><NextMarker>{marker}</NextMarker></EnumerationResults>"
            return web.Reply(body=page.encode())
        if request.path not in contents:
            return web.Reply(404)
        if "range" in request.headers:
            return web.Reply(206, contents[request.path], {"content-range": "bytes 0-4/5"})
        return web.Reply(200, contents[request.path])

    with web.serving(service) as url:
        options = ("--set", f"adls.connection-string={url}", "--set", "adls.anon=true")
        serac.load("db.t", "abfss://lake@account.dfs.core.windows.net/in/*.csv", *options)
    assert sorted(serac.scan("db.t")["id"].to_pylist()) == [1, 2]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("exception", "summary"), [("AccessControlException", "access denied"), ("StandbyException", "the request failed")]
)
def test_webhdfs_is_asked_again_when_it_says_so_and_not_every_403_is_a_denial(exception, summary, serac):
    asked = []

    def name_node(request):
        asked.append(request.target)
        name = "RetriableException" if len(asked) == 1 else exception
        return web.json_reply({"RemoteException": {"exception": name, "message": "no"}}, 403)

    with web.serving(name_node) as url:
        message = serac.fails("load", "db.t", re.sub("^http", "webhdfs", url) + "/in.csv")
    assert f"{summary} (HTTP 403, {exception}" in message
    assert asked[0] == asked[1]
