"""The web demo, in headless Chromium at a phone's width and by touch."""

import functools
import http.client
import json
import re
import shutil
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from conftest import ROOT

import zoo
from scripts.browser import CHROMIUM, choose, chromium, serving, settle
from zoo.demo import litert
from zoo.demo.server import DemoServer

pytestmark = pytest.mark.skipif(
    not (CHROMIUM and shutil.which("npm")), reason="needs Chromium and npm"
)
MARKUP = "<img src=x onerror=alert(1)>"
PIXELS = """canvases => canvases.map(canvas => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [canvas.height, canvas.width, data.join()];
})"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    own = shutil.copytree(ROOT / "exports/cgan-mnist", tmp_path_factory.mktemp("demo") / "mine")
    card = json.loads((own / "card.json").read_bytes())
    card["condition"]["class_names"][1] = card["data"]["credit"] = MARKUP
    (own / "card.json").write_text(json.dumps(card))
    (own / "notes.txt").write_text("private")
    with serving(server := DemoServer([*zoo.list_presets(), str(own)])):
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def _page(server, browser):
    page = browser.new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith((server.url, "data:")) or faults.append(r.url))
    page.goto(server.url)
    return page, faults


@pytest.fixture
def page(_page):
    page, faults = _page
    choose(page, "mine")  # so that the test's model opens anew
    page.fill("#seed", "0")
    yield page
    assert faults == [] and page.evaluate("document.documentElement.scrollWidth") <= 360


def pixels(page, selector):
    found = page.eval_on_selector_all(selector, PIXELS)
    return np.array(
        [np.array(x.split(","), "uint8").reshape(h, w, 4)[..., :3] for h, w, x in found]
    )


def assert_shows(page, name, condition, seed=0, **codes):
    settle(page)
    shown, model = pixels(page, "#pictures canvas").astype(int), zoo.load(name, "tflite")
    errors = np.abs(shown - model.generate([condition] * len(shown), seed=seed, **codes))
    file = model.card["files"]["tflite"]
    if file["precision"] == "int8":  # WebAssembly rounds in its own way, so both sides err
        assert errors.mean() <= 2 * file["mean_error_in_grey_levels"]
    else:
        assert errors.max() <= 1


@pytest.mark.parametrize("name", zoo.list_presets())
def test_pictures_match_pythons(page, name):
    choose(page, name)
    page.fill("#seed", "4000000000")
    page.tap("#next")
    assert_shows(page, name, zoo.load(name, "tflite").condition.examples()[0], 4_000_000_001)
    assert page.inner_text("#message") == ""


def test_a_class_of_ones_own_folder_stays_text(page):
    page.get_by_role("button", name=MARKUP).tap()
    assert_shows(page, "cgan-mnist", 1)
    assert MARKUP in page.inner_text("#credit") and page.locator("img").count() == 0


def test_a_caption(page):
    choose(page, "text-flowers")
    page.fill("textarea", prompt := f"A \uff39ELLOW flower's thin petals, {MARKUP}")
    with pytest.warns(UserWarning, match="unknown words") as warned:
        assert_shows(page, "text-flowers", prompt)
    assert page.inner_text("#message") == str(warned[0].message)
    page.fill("textarea", "<img src=constructor>")
    settle(page)
    assert "knows no word of “<img src=constructor>”" in page.inner_text("#message")
    assert page.locator("img").count() == 0 and not pixels(page, "#pictures canvas").any()


def test_sliders(page):
    choose(page, "infogan-mnist")
    page.locator("#controls button").nth(3).tap()
    page.get_by_label("slant").fill("-1.5")
    page.get_by_label("width").fill("0.5")
    assert_shows(page, "infogan-mnist", 3, slant=-1.5, width=0.5)


def test_attributes(browser, tmp_path):
    specs = {"bold": bool, "size": (10, 50), MARKUP: ["a", "b", "c"]}
    gan = zoo.ConcatGAN(image_shape=(16, 16, 1), attributes=specs, width=4)
    gan.ema_generator.get_layer("embedding").table.assign(np.random.RandomState(0).randn(5, 32))
    gan.ema_generator.get_layer("pixels").kernel.assign(np.random.RandomState(0).randn(3, 3, 4, 4))
    gan.export(tmp_path)
    with serving(server := DemoServer([str(tmp_path)], port=0)):
        (page := browser.new_page()).goto(server.url)
        assert_shows(page, tmp_path, {})
        before = pixels(page, "#pictures canvas").astype(int)
        for button in ("bold: yes", f"{MARKUP}: c"):
            page.get_by_role("button", name=button).click()
        page.get_by_label("size").fill("0.5")
        assert_shows(page, tmp_path, {"bold": True, "size": 40, MARKUP: "c"})
        assert np.abs(pixels(page, "#pictures canvas") - before).max() > 5


@pytest.mark.parametrize("name", ["pix2pix-facades", "spade-facades"])
@pytest.mark.parametrize("tool", ["Box", "Brush"])
def test_painting_with_a_finger(page, name, tool):
    choose(page, name)
    for button in (tool, "Clear"):
        page.get_by_role("button", name=button).tap()
    page.evaluate("scrollTo(0, 0)")
    box, touch = page.locator(".painting").bounding_box(), page.context.new_cdp_session(page)
    for kind, share in (("Start", 0.25), ("Move", 0.5), ("Move", 0.75), ("End", None)):
        at = share and {"x": box["x"] + share * box["width"], "y": box["y"] + share * box["height"]}
        event = {"type": f"touch{kind}", "touchPoints": [at] if at else []}
        touch.send("Input.dispatchTouchEvent", event)
    page.evaluate("new Promise(requestAnimationFrame)")
    (painted,) = pixels(page, ".painting")
    inked = (painted != painted[0, 0]).any(2)
    assert len(np.unique(painted.reshape(-1, 3), axis=0)) == 2 and inked[100, 100]
    assert inked.mean() == pytest.approx(0.25 if tool == "Box" else 0.018, abs=0.01)
    assert_shows(page, name, painted)
    page.get_by_role("button", name="Undo").click()
    assert (pixels(page, ".painting") == painted[0, 0]).all()


def test_the_server_gives_only_its_own_files_and_only_by_its_own_name(server):
    def status(path, host="localhost"):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status

    own = f"/models/{len(server.names) - 1}"
    assert server.server_address[0] == "127.0.0.1" and status(f"{own}/card.json") == 200
    assert [status(path) for path in (f"{own}/notes.txt", own, "/../server.py")] == [404] * 3
    assert status(f"{own}/card.json", "elsewhere.test") == 403


def test_a_port_in_use_and_a_missing_npm_get_a_message(server, command, monkeypatch, tmp_path):
    assert "Choose another --port" in command("demo", "cgan-mnist", "--port", server.server_port)[2]
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert "Install Node.js" in command("demo", "cgan-mnist")[2]


def test_the_manuals_own_page_draws(browser, tmp_path):
    (html,) = re.findall(r"```html\n(.*?)```", (ROOT / "docs/deploy.md").read_text("utf-8"), re.S)
    (tmp_path / "index.html").write_text(html, "utf-8")
    shutil.copytree(litert.installed(), tmp_path / "node_modules" / "@litertjs")
    shutil.copytree(ROOT / "exports/projection-fashion", tmp_path / "projection-fashion")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(server := ThreadingHTTPServer(("127.0.0.1", 0), handler)):
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.wait_for_function("document.querySelector('canvas').width === 28")
        assert pixels(page, "canvas").std() > 20
