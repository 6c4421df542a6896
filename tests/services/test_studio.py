"""The studio's page, in Chromium, against real services. Set STUDIO_SHOTS to a folder to keep screenshots."""

import os
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from deployment import Running

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, served, request):
    page, faults = browser.new_page(base_url=served.url, viewport={"width": 1180, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda sent: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", sent.url) or faults.append(sent.url)
    )
    yield page
    if folder := os.environ.get("STUDIO_SHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name[:40]}.png"), full_page=True)
    page.close()
    assert faults == []


def test_painting_by_keyboard_with_a_link_that_reproduces_it(page):
    page.goto("/")
    expect(page.get_by_role("radio", name="happy")).to_be_attached()
    page.get_by_label("Keywords").press_sequentially("sea, boa")
    expect(page.locator("datalist option").first).to_have_attribute("value", "sea, boat")
    page.keyboard.type("ts, sunsett, xyzzy")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("figure .chips:has(li)")).to_have_count(4)
    expect(page.locator(".words li")).to_have_text(["sea", "boat", "sunsett → sunset (spelling)", "xyzzy: ignored"])
    with page.expect_download() as download:
        page.get_by_text("Download").nth(1).click()
    assert "Emotion: neutral" in Image.open(download.value.path()).text["parameters"]
    second = page.locator("figure img").nth(1).get_attribute("src")
    page.get_by_text("Link", exact=True).nth(1).click()
    expect(page.locator("figure")).to_have_count(1)
    expect(page.locator("figure img")).to_have_attribute("src", second)


def test_markup_stays_text_and_an_error_is_shown_at_phone_width(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/?prompt=<xyzzy>&emotion=<b>")
    expect(page.locator("#paint-view .error")).to_contain_text("no word near xyzzy")
    expect(page.locator("figure")).to_have_count(0)
    page.get_by_label("Keywords").fill("<script>alert(1)</script> garden")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Download")).to_have_count(4)
    assert page.locator("main script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_tagging_shows_themes_emotions_and_heat_maps(page, painted):
    page.goto("/#tag")
    files = [("<b>forest</b>.png", (painted / "forest.png").read_bytes()), ("bad.png", b"junk")]
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files]
    )
    forest, bad = page.locator("article").all()
    expect(forest.locator("h2")).to_have_text("<b>forest</b>.png")
    expect(forest.locator(".chips")).to_contain_text("forests and trees")
    expect(forest.locator("progress")).to_have_count(11)
    expect(forest.get_by_alt_text("What drove")).to_have_count(2)
    expect(bad.locator(".error")).to_contain_text("not a JPEG")


def test_searching_by_text_theme_and_example(page):
    page.goto("/#search")
    view = page.locator("#search-view")
    expect(view.get_by_role("status")).to_contain_text("Search 3 pictures")
    view.get_by_label("Theme").select_option("forests-and-trees")
    view.get_by_role("button", name="Search").click()
    expect(view.locator("figcaption").first).to_contain_text("forest.png")
    view.get_by_label("Theme").select_option("")
    view.get_by_label("What is in").fill("a red circle")
    page.keyboard.press("Enter")
    expect(view.locator("figcaption").first).to_contain_text("<img src=x onerror=alert(1)>.png")
    view.locator("figure", has_text="sea.png").get_by_text("More like this").click()
    expect(view.locator("figcaption").first).to_contain_text("sea.png")
    expect(view.locator("img[src^='blob:']")).to_have_count(3)


def test_a_key_is_asked_for_and_another_origin_cannot_use_the_studio(page, served, tmp_path):
    options = ["--peer", f"orchestrator={served.address}", "--drain-seconds", 0]
    with Running(
        tmp_path, "service", "gateway", *options, environment=os.environ | {"IMPASTO_API_KEY": "right"}
    ) as other:
        page.goto(f"http://{other.ready().address}/#search")
        page.get_by_label("API key").fill("right")
        page.keyboard.press("Enter")
        expect(page.locator("#search-view .error")).to_contain_text("--collection FOLDER")
    page.route(
        "**/foreign", lambda route: route.fulfill(content_type="text/html", body="<title>a page with no policy</title>")
    )
    page.goto(f"http://{other.address}/foreign")
    before = served.metric("gateway", "impasto_requests_total")
    page.evaluate(
        "url => fetch(url, {mode: 'no-cors', method: 'POST', body: '{}'}).catch(() => {})", f"{served.url}/v1/paintings"
    )
    assert served.metric("gateway", "impasto_requests_total") == before


def test_the_api_page_lists_the_routes(page):
    page.goto("/docs/")
    expect(page.locator("article", has_text="POST /v1/images/generations")).to_contain_text("size: 256x256 | auto")
