"""The page, in Chromium."""

import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright
from programs import program
from served import Served, write_survey

TOKEN = "a-token-of-some-length"
SITE = "# Main Street\n[cameras.street]  # from the roof\n"
NAME = '<img src=x onerror="document.title=1">'

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    with Served(write_survey(folder / "survey.db"), QUICKSPOT_TOKEN=TOKEN) as served:
        served.site = folder / "survey.toml"
        yield served


@pytest.fixture
def open_page(browser, served):
    """A page that is signed in. It must raise no error, and ask no other server for anything."""
    served.site.write_text(SITE)
    faults, pages = [], []

    def opened(**device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith((served.url, "data:")) or faults.append(sent.url))
        page.goto(served.url)
        page.fill("#token", TOKEN)
        page.press("#token", "Enter")
        expect(page.locator("#paths polyline")).to_have_count(200)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults


def on_screen(page, x, y):
    """Where a pixel of the frame is."""
    return page.evaluate(
        "(at) => { const p = new DOMPoint(...at).matrixTransform(scene.getScreenCTM()); return [p.x, p.y] }",
        [x, y],
    )


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def test_a_line_is_drawn_counted_and_kept(open_page, served):
    page = open_page(viewport={"width": 1280, "height": 800})
    page.get_by_role("button", name="+ Line").click()
    drag(page, (300, 100), (300, 340))
    totals = page.locator(".shape.line output")
    expect(totals).to_have_text(["134", "66"])
    assert served.site.read_text() == SITE

    drag(page, (300, 340), (300, 216))  # now only half of the walks pass it
    expect(totals).to_have_text(["67", "33"])
    page.get_by_label("The line's name").fill(NAME)
    page.get_by_label("Name for right").fill("north")
    page.get_by_role("button", name="Save to survey.toml").click()
    expect(page.locator("#unsaved")).to_be_hidden()

    page.reload()
    expect(totals).to_have_text(["67", "33"])
    expect(page.locator("#drawn text")).to_have_text(["north", "left", NAME])
    expect(page.locator("#tables")).to_contain_text(NAME)
    expect(page.locator("#legend")).to_have_text("personcarno videodoubted")
    assert page.locator("main img").count() == 0
    assert served.site.read_text().startswith(SITE)
    line = tomllib.loads(served.site.read_text())["cameras"]["street"]["lines"][NAME]
    assert line == {"ends": pytest.approx([300, 100, 300, 216], abs=1), "right": "north"}
    with page.expect_download() as download:
        page.get_by_role("link", name="events.csv").click()
    assert len(download.value.path().read_text().splitlines()) == 101

    page.goto(f"{served.url}/docs")
    expect(page.locator(".opblock-summary-path[data-path='/api/geometry']")).to_be_visible()


def test_a_finger_draws_a_zone_and_the_ground_on_a_phone(open_page, served):
    page = open_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)

    def draw(tool, *points):
        page.get_by_role("button", name=tool).tap()
        for point in points:
            page.touchscreen.tap(*on_screen(page, *point))

    draw("+ Zone", (100, 100), (250, 100), (250, 340), (100, 340), (100, 100))
    expect(page.locator(".shape.zone output")).to_have_text(["200", "2.5 s"])
    draw("+ Line", (400, 100), (400, 340))
    corners = [(60, 60), (580, 60), (580, 320), (60, 320)]
    for corner in corners:
        draw("+ Ground point", corner)
    page.locator("#save").tap()
    expect(page.locator("#error")).to_contain_text("Not saved")
    for index, (x, y) in enumerate(corners):  # 60 pixels a second are then 6 m/s
        page.get_by_label("x in metres").nth(index).fill(str(x / 10))
        page.get_by_label("y in metres").nth(index).fill(str(y / 10))
    expect(page.locator(".speed").first).to_contain_text("mean 21.")
    page.locator("#save").tap()
    expect(page.locator("#unsaved")).to_be_hidden()
    camera = tomllib.loads(served.site.read_text())["cameras"]["street"]
    assert len(camera["ground"]) == len(camera["zones"]["zone-1"]) == 4
    assert page.evaluate("document.documentElement.scrollWidth") == 390
