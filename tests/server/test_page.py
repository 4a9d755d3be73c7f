"""The web page, in Chromium."""

import shutil
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from support import tools

pytestmark = pytest.mark.engines

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def page(server):
    """Any dialog, script error or request to another host fails the test."""
    if not shutil.which("chromium"):
        tools.debian("chromium")
    faults = []
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        opened = browser.new_page(viewport={"width": 1280, "height": 860})
        expect.set_options(timeout=60_000)
        opened.on("dialog", lambda dialog: faults.append(dialog.message))
        opened.on("pageerror", faults.append)
        opened.on("request", lambda sent: urlsplit(sent.url).hostname == "127.0.0.1" or faults.append(sent.url))
        yield opened
        browser.close()
    assert faults == []


def test_every_tab_shows_the_table(serac, server, page):
    serac.load("db.orders", pa.table({"id": [1, 2], "region": ["EU", "US"]}), "--partition-by", "region")
    first = serac.metadata("db.orders")["current-snapshot-id"]
    server.pyiceberg().load_table("db.orders").manage_snapshots().create_tag(first, "launch").commit()
    serac.load("db.orders", pa.table({"id": [3], "region": ["EU"], "note": ["fragile"]}), "--evolve")
    page.goto(server.url)
    page.get_by_role("link", name="orders").click()
    main = page.locator("main")
    expect(main).to_contain_text("3Data files")
    expect(main).to_contain_text("region=EU")
    for tab, text in [("Schemas", "added note"), ("Rows", "fragile"), ("Properties", "zstd"), ("Snapshots", "launch")]:
        page.get_by_role("link", name=tab).click()
        expect(main).to_contain_text(text)
    expect(main).to_contain_text(str(first))
    expect(page.locator(".graph circle")).to_have_count(2)
    page.get_by_role("link", name="Files").click()
    page.get_by_text("data manifest").first.click()
    expect(main).to_contain_text(".parquet")


def test_markup_in_names_and_values_shows_as_text(serac, server, page):
    serac.load(f'db."{MARKUP}"', pa.table({MARKUP: ["<img src=x onerror=alert(2)>"]}))
    page.goto(server.url)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("link", name="Rows").click()
    expect(page.locator("th")).to_have_text([MARKUP])
    expect(page.locator("td")).to_have_text(["<img src=x onerror=alert(2)>"])


def test_it_obeys_the_grants(serac, server, page):
    for name in ("db.open", "secret.closed"):
        serac.load(name, pa.table({"id": [1]}))
    secret = serac.run("access", "add-client", "ada").stdout.strip()
    server.caller("ada", ("read", "db"))
    page.goto(server.url + "/#namespace=secret&kind=tables&name=closed")
    page.get_by_label("A token").fill(f"ada:{secret}")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("ada has no read grant on secret")
    expect(page.get_by_role("link", name="open")).to_be_visible()
    expect(page.locator("nav")).not_to_contain_text("secret")
