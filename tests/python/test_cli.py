"""The commands on sound, arrays and tables."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command_line import correlations

import unbraid
from unbraid import _demo, io
from unbraid.io import rows

MIXTURE, MIXING, SOURCES = _demo.mixture(seconds=2)
QUICK = ("--method", "fastica", "--no-report")
COMMANDS = ("demo", "separate", "extract", "clean", "apply", "export", "test", "score")


@pytest.fixture
def fitted(cli):
    np.save("x.npy", MIXTURE)
    cli.text("separate", "x.npy", "-o", "out", *QUICK)
    return cli


def modules_after(*arguments):
    script = (
        "import sys, unbraid.cli; assert not unbraid.cli.run(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_short_jobs_import_nothing_heavy(cli):
    assert not modules_after("separate", "--help") & {"numpy", "rich", "pydantic"}
    soundfile.write("x.wav", MIXTURE, 8000)
    assert not modules_after("separate", "x.wav", "-o", "out") & {
        "mne",
        "sklearn",
        "scipy",
        "matplotlib",
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_help(cli, command):
    assert command in cli.text("--help")
    assert "--json" in cli.text(command, "--help")


def test_demo(cli):
    assert cli.json("demo", "-o", "demo")["msir_db"] > 30
    scored = cli.json("score", "demo/sources.wav", "demo/true.wav")
    assert min(scored["correlation"]) > 0.999
    assert cli.json("score", "demo/mixture.wav", "demo/true.wav")["msir_db"] < 3


def test_three_sounds_in_one_wav(cli, data_dir):
    files = sorted((data_dir / "speech").glob("*.wav"))
    sounds = np.column_stack([soundfile.read(file)[0] for file in files])
    mixed = sounds @ np.random.default_rng(0).uniform(-1, 1, (3, 3))
    soundfile.write("x.wav", 0.9 * mixed / np.abs(mixed).max(), 8000, "PCM_16")
    assert "converged" in cli.text("separate", "x.wav", "-o", "out")
    separated, rate = soundfile.read("out/sources.wav")
    assert (rate, np.abs(separated).max() < 1) == (8000, True)
    assert correlations(separated, sounds).max(axis=1).min() > 0.995
    assert {file.name for file in Path("out").iterdir()} == {
        "sources.wav",
        "model.npz",
        "report.html",
    }


@pytest.mark.parametrize("ending", ["npy", "wav", "csv", "mat", "fif", "edf"])
def test_each_format_of_the_sources(cli, ending):
    np.save("x.npy", MIXTURE)
    cli.text("separate", "x.npy", "-o", "out", "--format", ending, "--sample-rate", 8000, *QUICK)
    assert correlations(io.read(f"out/sources.{ending}").data[:], SOURCES).max(axis=1).min() > 0.99


def test_separate_prints_the_diagnosis_and_on_request_the_stability(cli):
    random = np.random.default_rng(0)
    sources = np.hstack([random.laplace(size=(4000, 2)), random.normal(size=(4000, 2))])
    np.save("x.npy", sources @ MIXING.T)
    result = cli.json("separate", "x.npy", "-o", "out", "--no-report", "--stability")
    assert sorted(sir > 20 for sir in result["diagnosis"]["expected_sir_db"]) == [0, 0, 1, 1]
    assert len(result["stability"]["repeatability"]) == 4
    diagnosis = unbraid.load("out/model.npz").diagnose(np.load("x.npy"))
    assert str(diagnosis) in cli.text("separate", "x.npy", "-o", "out", "--no-report")


def test_output_of_an_earlier_fit_is_pointed_out(fitted):
    assert not fitted.json("separate", "x.npy", "-o", "out", *QUICK)["warnings"]
    (warning,) = fitted.json("separate", "x.npy", "-o", "out", "--format", "csv", *QUICK)[
        "warnings"
    ]
    assert "sources.npy is older" in warning


def test_options_reach_the_fit(fitted):
    options = (
        "--components",
        3,
        "--param",
        "fun=cube",
        "--seed",
        5,
        "--max-iter",
        2,
        "--tol",
        1e-12,
    )
    result = fitted.json("separate", "x.npy", "-o", "out", *QUICK, *options)
    with pytest.warns(unbraid.ConvergenceWarning):
        expected = unbraid.fit(
            MIXTURE,
            method="fastica",
            n_components=3,
            method_params={"fun": "cube"},
            random_state=5,
            max_iter=2,
            tol=1e-12,
        )
    np.testing.assert_array_equal(
        unbraid.Model.load("out/model.npz").components_, expected.components_
    )
    assert not result["converged"]
    assert "did not converge" in result["warnings"][0]


def test_apply_and_clean(fitted):
    fitted.text("apply", "x.npy", "--model", "out/model.npz", "-o", "s.npy")
    np.testing.assert_array_equal(np.load("s.npy"), np.load("out/sources.npy"))
    hum = correlations(np.load("s.npy"), SOURCES[:, 1]).argmax()
    fitted.text("clean", "x.npy", "--model", "out/model.npz", "--remove", hum, "-o", "c.npy")
    np.testing.assert_allclose(
        np.load("c.npy"), MIXTURE - np.outer(SOURCES[:, 1], MIXING[:, 1]), atol=0.02
    )
    assert correlations(np.load("c.npy"), SOURCES[:, 1]).max() < 0.03


def test_columns_are_matched_by_name_and_the_others_kept(cli):
    table = np.column_stack([np.arange(len(MIXTURE)) / 8000, MIXTURE])
    names = np.array(["time", "a", "b", "c", "d"])
    order = [0, 3, 1, 4, 2]
    for file, picks in (("x.csv", range(5)), ("shuffled.csv", order), ("short.csv", range(4))):
        np.savetxt(file, table[:, picks], delimiter=",", header=",".join(names[picks]), comments="")
    assert "Left out (time): time" in cli.text("separate", "x.csv", "-o", "out", *QUICK)
    for file in ("x.csv", "shuffled.csv"):
        cli.text(
            "clean", file, "--model", "out/model.npz", "--remove", "0-1", "-o", f"clean/{file}"
        )
    straight, shuffled = (io.read(f"clean/{file}").data[:] for file in ("x.csv", "shuffled.csv"))
    np.testing.assert_allclose(shuffled, straight[:, order], atol=1e-12)
    np.testing.assert_array_equal(straight[:, 0], table[:, 0])
    assert "channels d" in cli.error(
        "apply", "short.csv", "--model", "out/model.npz", "-o", "s.npy"
    )


def test_test_and_score_of_a_model(fitted):
    independent = np.random.default_rng(1).laplace(size=(3000, 4))
    np.save("s.npy", independent)
    np.save("m.npy", independent @ MIXING.T)
    np.save("a.npy", MIXING)
    assert fitted.json("test", "s.npy")["p_value"] > 0.01
    assert fitted.json("test", "m.npy")["p_value"] < 1e-6
    gain = unbraid.Model.load("out/model.npz").components_ @ MIXING
    assert fitted.json("score", "out/model.npz", "a.npy")["msir_db"] == unbraid.metrics.msir(gain)


def test_extract_by_each_description_in_the_order_given(cli):
    random, n = np.random.default_rng(2), 20000
    t = np.arange(n) / 200
    weak = [
        np.sin(2 * np.pi * 10 * t + np.cumsum(random.normal(0, 0.03, n))),
        *random.uniform(-1, 1, (2, n)),
    ]
    sources = np.column_stack([*weak, *random.laplace(size=(3, n)) ** 3])
    sources /= sources.std(axis=0)
    mixing = random.normal(size=(6, 6))
    np.save("x.npy", sources @ mixing.T)
    np.save("reference.npy", sources[:, 1] + random.normal(size=n))
    pattern = ",".join(map(str, mixing[:, 2]))
    cli.text(
        "extract",
        "x.npy",
        "-o",
        "out",
        "--sample-rate",
        200,
        "--pattern",
        pattern,
        "--min-match",
        0.97,
        "--band",
        "8:12",
        "--reference",
        "reference.npy",
    )
    assert np.diag(correlations(np.load("out/sources.npy"), sources[:, [2, 0, 1]])).min() > 0.995


def test_extract_by_direction(cli):
    random = np.random.default_rng(3)
    sources = np.exp(0.5j * np.pi * random.integers(4, size=(4000, 3)))
    noise = random.normal(0, 0.03, (4000, 8, 2)) @ [1, 1j]
    np.save("x.npy", sources @ unbraid.LinearArray(8, 0.5).steering([-10, 20, 40]).T + noise)
    result = cli.json("extract", "x.npy", "-o", "out", "--sector", "-15:-5", "--spacing", 0.5)
    assert result["directions_deg"] == pytest.approx([-10], abs=1)
    assert correlations(np.load("out/sources.npy"), sources[:, 0]).min() > 0.995


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("separate absent.wav -o new", "absent.wav: No such file"),
        ("separate x.npy", "--output"),
        ("separate x.npy -o new --colour", "--colour"),
        ("separate x.npy -o new --method magic", "magic"),
        ("separate x.npy -o new --components many", "--components"),
        ("separate x.npy -o new --format wav", "--sample-rate"),
        ("separate x.npy -o new --format xls", "unknown format"),
        ("separate x.npy -o new --highpass 1", "--sample-rate"),
        ("separate x.npy -o new --sample-rate -1", "positive"),
        ("separate x.npy -o new --channels ch1", "at least 2"),
        ("separate x.npy -o x.npy", "a folder is needed"),
        ("separate out/sources.npy -o out", "is an input"),
        ("separate gap.npy -o new --channels ch1,ch2", "infinity at sample 9000, channel 2"),
        ("separate x.npy -o new --spacing 0.5", "needs complex"),
        ("extract x.npy -o new", "--reference, --band"),
        ("extract x.npy -o new --sector 1:2", "--spacing"),
        ("extract x.npy -o new --band 8-12 --sample-rate 99", "LOW:HIGH"),
        ("extract x.npy -o new --pattern 1,2", "2 numbers for 4 channels"),
        ("extract x.npy -o new --reference Fz", "no channel is called 'Fz'"),
        ("clean x.npy --model out/model.npz --remove 4 -o new/x.npy", "no component 4"),
        ("clean x.npy --model out/model.npz --remove 0 -o x.npy", "is an input"),
        ("clean x.npy --model out/model.npz --remove 0 -o new.xdf", "must end in"),
        ("clean gap.npy --model out/model.npz --remove 0 -o new/x.npy", "infinity at sample 9000"),
        ("apply wide.npy --model out/model.npz -o new/x.npy", "8 channels"),
        ("apply x.npy --model x.npy -o new/x.npy", "model"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(fitted, monkeypatch, call, message):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 50000)
    gap = MIXTURE.copy()
    gap[9000, 2] = np.inf
    np.save("gap.npy", gap)
    np.save("wide.npy", np.tile(MIXTURE, 2))
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*.*")}
    assert message in fitted.error(*call.split())
    assert {path: path.stat().st_mtime_ns for path in Path().rglob("*.*")} == before
    assert not Path("new").exists()


@pytest.mark.parametrize("ending", ["npy", "wav", "flac", "csv", "mat", "fif", "edf"])
def test_a_full_disk_leaves_the_earlier_output(fitted, file_size_limit, ending):
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    call = ("separate", "x.npy", "-o", "out", "--components", 3, "--format", ending, *QUICK)
    with file_size_limit(30000):
        line = fitted.error(*call, "--sample-rate", 8000)
    assert line == "unbraid: cannot write in out: File too large"
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize("ending", ["edf", "bdf"])
@pytest.mark.parametrize("rate", [250, 8000, 44_100])
def test_sources_with_a_padded_last_record_can_be_scored(cli, ending, rate):
    np.save("x.npy", MIXTURE[:15_991])
    np.save("true.npy", SOURCES[:15_991])
    np.save("short.npy", SOURCES[:15_990])
    for name in (ending, "npy"):
        cli.text("separate", "x.npy", "-o", name, "--format", name, "--sample-rate", rate, *QUICK)
    padded = f"{ending}/sources.{ending}"
    assert io.read(padded).n_samples > 15_991
    expected = cli.json("score", "npy/sources.npy", "true.npy")["sir_db"]
    assert cli.json("score", padded, "true.npy")["sir_db"] == pytest.approx(expected, abs=0.1)
    assert cli.json("score", "npy/sources.npy", padded)["msir_db"] > 60
    assert "15991 samples, but short.npy has 15990" in cli.error("score", padded, "short.npy")


def test_demo_names_a_negative_seed(cli):
    assert "--seed is -1" in cli.error("demo", "--seed", -1)
