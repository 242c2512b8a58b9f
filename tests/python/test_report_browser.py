"""The report as a person meets it: opened from disk in Chromium."""

import base64
import io
import shlex
import shutil
import subprocess
from pathlib import Path

import mne
import numpy as np
import pytest
import soundfile

import unbraid
from bench import scenes
from unbraid.report import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield driver.chromium.launch(executable_path=CHROMIUM, args=[no_hosts])


@pytest.fixture
def open_report(browser, tmp_path):
    """Writes a report and opens it. The page must log no error and ask for no other file."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(120_000)
    page = context.new_page()
    path = tmp_path / "report.html"
    errors, requests = [], set()
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.add(request.url))

    def write_and_open(model, X, **options):
        write_report(path, model, X, **options)
        page.goto(path.as_uri())
        return page

    yield write_and_open
    context.close()
    assert errors == []
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


@pytest.fixture(scope="module")
def head():
    scene = scenes.head()
    return scene, unbraid.fit(scene.X, n_components=5)


def test_ticking_builds_the_command_to_copy(open_report, head):
    scene, model = head
    command = ["unbraid", "clean", "my eeg.fif", "--model", "model.npz", "-o", "clean.fif"]
    page = open_report(model, scene.X, info=scenes.head_info(), clean_command=command)
    sections = page.locator("section").evaluate_all("all => all.map(section => section.id)")
    assert sections == ["components", "diagnosis", "dependence", "convergence"]
    for kind in ("scalp", "envelope", "excerpt", "spectrum", "histogram", "channel", "spectra"):
        assert page.locator(f"article figure.{kind}").count() == 5
    assert page.is_disabled("#copy")

    for index in (3, 0, 1):
        page.check(f"#tile-{index} input")
    page.uncheck("#tile-1 input")
    page.click("#copy")
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert shlex.split(copied) == [*command, "--remove", "0,3"]

    page.click("#tick-none")
    assert page.is_disabled("#copy")
    page.click("#tick-artefacts")
    alpha = scene.components_of(model.transform(scene.X))[1]
    artefacts = ",".join(str(k) for k in range(5) if k != alpha)
    assert page.text_content("#command").endswith(f"--remove {artefacts}")

    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_a_click_opens_one_component(open_report, head):
    scene, model = head
    weight = np.arange(len(scene.X)) // 200 != 7
    page = open_report(model, scene.X, info=scenes.head_info(), removed=[1], sample_weight=weight)
    assert page.text_content("#command") == "cleaned = ica.remove(X, [1])"
    assert page.locator("#cleaning .strip").is_visible()
    assert "7.00 to 8.00 s" in page.text_content("#left-out")

    def opened():
        return page.locator("article:visible").evaluate_all("all => all.map(one => one.id)")

    assert opened() == []
    page.click("#tile-2 .scalp")
    assert opened() == ["component-2"]
    page.keyboard.press("ArrowRight")
    page.check("#component-3 input")
    assert page.text_content("#command") == "cleaned = ica.remove(X, [1,3])"
    page.keyboard.press("Escape")
    assert opened() == []
    assert page.is_checked("#tile-3 input")
    page.go_back()
    assert opened() == ["component-3"]
    page.mouse.click(5, 300)
    assert opened() == []


def test_the_grid_of_64_components_fits_two_screens(open_report):
    info = mne.create_info(mne.channels.make_standard_montage("biosemi64").ch_names, 160, "eeg")
    X = np.random.default_rng(0).laplace(size=(4000, 64))
    page = open_report(unbraid.fit(X, method="fastica"), X, info=info)
    grid = page.locator("#grid").bounding_box()
    assert page.locator("#grid .scalp").count() == page.locator("#grid .sir").count() == 64
    assert grid["y"] < 200
    assert grid["y"] + grid["height"] < 2 * page.viewport_size["height"]


def test_a_file_named_like_an_option_stays_a_file(open_report, head):
    scene, model = head
    command = ["unbraid", "clean", Path("./-dash.csv"), "-o", Path("-out/a.csv")]
    page = open_report(model, scene.X, clean_command=command, removed=[0])
    assert page.text_content("#command") == "unbraid clean ./-dash.csv -o ./-out/a.csv --remove 0"


def test_names_stay_text(open_report, head):
    scene, model = head
    name = """</script><i id="made">{{ 1 + 1 }} &amp; 'é' $(echo x) `echo y`\r\n<!--"""
    command = ["printf", r"%s\0", name]
    page = open_report(
        model,
        scene.X,
        title=name,
        channel_names=[name] * scene.X.shape[1],
        references={name: ("eog", scene.sources[:, 0])},
        clean_command=command,
        left_out_channels={name: name},
    )
    assert page.locator("#made").count() == 0
    for place in ("h1", ".strongest", ".reason:has(.artefact)", ".channel figcaption", "#left-out"):
        assert name.replace("\r", "") in page.locator(place).first.text_content()
    page.check("#tile-2 input")
    shell = subprocess.run(["sh", "-c", page.text_content("#command")], capture_output=True)
    assert shell.stdout.decode().split("\0") == [name, "--remove", "2", ""]


def test_players_hold_the_sources(open_report):
    scene = scenes.sounds()
    model = unbraid.fit(scene.X)
    page = open_report(model, scene.X, sample_rate=scene.sample_rate, audio=True)
    players = page.locator("audio").all()
    assert len(players) == 3
    for player, source in zip(players, model.transform(scene.X).T, strict=True):
        encoded = player.get_attribute("src").partition(",")[2]
        sound, rate = soundfile.read(io.BytesIO(base64.b64decode(encoded)))
        assert rate == scene.sample_rate
        assert np.corrcoef(sound, source)[0, 1] > 0.9999
        assert 0.5 < np.abs(sound).max() < 1
    page.check("#tile-1 input")  # a page may play only after a gesture
    assert players[0].evaluate("p => p.play().then(() => p.duration)") == pytest.approx(3)
    assert page.text_content("#command") == "cleaned = ica.remove(X, [1])"


def test_array_data_shows_beams_and_directions(open_report):
    array = unbraid.LinearArray(8, 0.5)
    scene = scenes.emitters(array, [-20, 35])
    model = unbraid.fit(scene.X, n_components=2, method="jade")
    page = open_report(model, scene.X, array=array, sample_rate=scene.sample_rate)
    captions = page.locator("#grid .beam figcaption").all_text_contents()
    directions = [float(caption.split()[-1].rstrip("°")) for caption in captions]
    assert directions == pytest.approx([-20, 35], abs=0.5)


def test_gaussian_components_are_called_out(open_report):
    rng = np.random.default_rng(0)
    sources = np.column_stack([rng.laplace(size=5000), rng.normal(size=(5000, 2))])
    X = sources @ rng.normal(size=(3, 3))
    model = unbraid.fit(X, method="jade")
    diagnosis = model.diagnose(X)
    page = open_report(model, X, diagnosis=diagnosis)
    assert page.locator("article .doubt").count() == 2
    assert diagnosis.findings[0].message in page.text_content("#diagnosis")
