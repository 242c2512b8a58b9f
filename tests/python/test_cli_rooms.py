import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rooms import room, snr

import unbraid

RATE = 8000


@pytest.fixture(scope="module")
def scene():
    return room(2, 3, seconds=6)


@pytest.fixture
def meeting(cli, scene):
    soundfile.write("meeting.wav", scene[0], RATE, "PCM_16")
    return scene


def test_a_room_is_recognised_separated_and_cleaned(cli, meeting):
    x, images = meeting
    assert "Mixing: room" in cli.text("separate", "meeting.wav", "-o", "out")
    sources, rate = soundfile.read("out/sources.wav")
    assert rate == RATE
    assert snr(sources, images[:, 0]).min() > 10
    np.testing.assert_allclose(unbraid.load("out/model.npz").transform(x), sources, atol=1e-3)

    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.count("<audio") == page.count('class="spectrogram"') == 3

    cli.text("apply", "meeting.wav", "--model", "out/model.npz", "-o", "again.npy")
    np.testing.assert_allclose(np.load("again.npy"), sources, atol=1e-5)
    cli.text("clean", "meeting.wav", "--model", "out/model.npz", "--remove", "0", "-o", "rest.wav")
    assert soundfile.info("rest.wav").subtype == "PCM_16"
    assert snr(soundfile.read("rest.wav")[0], images[:, :, 1]).min() > 10


def test_clean_fits_a_room_by_itself(cli, meeting):
    cli.text("clean", "meeting.wav", "--keep", "0", "-o", "out/")
    assert snr(soundfile.read("out/meeting.wav")[0], meeting[1][:, :, 0]).min() > 10
    assert json.loads(Path("out/record.json").read_text())["method"] == "convolutive"
    assert "<audio" in Path("out/report.html").read_text(encoding="utf-8")


def test_mono_files_are_the_microphones(cli, scene):
    files = [f"microphone{m}.flac" for m in range(3)]
    for name, channel in zip(files, scene[0].T, strict=True):
        soundfile.write(name, channel, RATE)
    result = cli.json("separate", *files, "-o", "out", "--no-report", "--dereverberate")
    assert (result["mixing"], result["n_components"], result["dereverberate"]) == ("room", 2, True)


def test_gains_alone_and_short_clips_are_instantaneous(cli, meeting):
    x, images = meeting
    soundfile.write("panned.wav", images[:, 0] @ [[1, 0.3], [0.5, 1]], RATE, "FLOAT")
    soundfile.write("short.wav", x[RATE : RATE * 3 // 2], RATE)
    for arguments in (["panned.wav"], ["short.wav"], ["meeting.wav", "--mixing", "instant"]):
        assert cli.json("separate", *arguments, "-o", "out", "--no-report")["mixing"] == "instant"
    forced = cli.json("separate", "panned.wav", "-o", "out", "--no-report", "--mixing", "room")
    assert forced["mixing"] == "room"
    assert "too short" in cli.error("separate", "short.wav", "-o", "none", "--mixing", "room")
    assert not Path("none").exists()


def test_loud_sources_are_scaled_together_and_gaps_stay(cli, scene):
    x = 40 * scene[0]
    x[1000:1100, 1] = np.nan
    soundfile.write("loud.wav", x, RATE, "FLOAT")
    cli.text("separate", "loud.wav", "-o", "out", "--no-report", "--format", "flac")
    sources = soundfile.read("out/sources.flac")[0]
    assert sources[:, 1].std() / sources[:, 0].std() == pytest.approx(0.8, abs=0.05)
    cli.text("clean", "loud.wav", "--model", "out/model.npz", "--remove", "1", "-o", "rest.wav")
    np.testing.assert_array_equal(np.isnan(soundfile.read("rest.wav")[0]), np.isnan(x))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mixing", "hall"], "auto, instant, room"),
        (["--mixing", "room", "--components", "4"], "3 microphones can separate at most 3"),
        (["--mixing", "room", "--channels", "ch0"], "at least 2 channels"),
        (["--mixing", "room", "--method", "jade"], "--method cannot go with --mixing room"),
        (["--mixing", "instant", "--dereverberate"], "cannot go with --dereverberate"),
    ],
)
def test_refusals(cli, meeting, options, message):
    assert message in cli.error("separate", "meeting.wav", "-o", "out", *options)


def test_a_rooms_model_is_refused_where_it_cannot_work(cli, meeting):
    unbraid.ConvolutiveICA(2, RATE).fit(meeting[0]).save("room.npz")
    soundfile.write("fast.wav", meeting[0], 2 * RATE)
    model = ["--model", "room.npz"]
    assert "sample rate" in cli.error("apply", "fast.wav", *model, "-o", "s.wav")
    assert "room" in cli.error("clean", "meeting.wav", *model, "--remove", "auto", "-o", "c.wav")
    assert "room" in cli.error("export", "meeting.wav", *model, "-o", "x-ica.fif")
