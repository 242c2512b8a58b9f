"""`clean` and `apply` hold a recording to its model, and replace no file unasked."""

import os
import re
import stat
from html import unescape
from pathlib import Path

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

import unbraid
from unbraid import io

NAMES = ["Fz", "Cz", "Pz", "Oz", "M1", "M2"]
QUICK = ("--method", "fastica", "--no-report")
REMOVE = ("--model", "out/model.npz", "--remove", 0)
MIXING = np.random.default_rng(0).normal(size=(6, 6)) * 1e-5


def run(seed=1):
    return np.random.default_rng(seed).laplace(size=(4000, 6)) @ MIXING.T


def save(path, x, unit="V", rate=200.0, bad=()):
    channels = [io.Channel(name, "eeg", unit, name in bad) for name in NAMES]
    io.write(path, io.Recording(x, channels, rate))


def save_table(path, x, unit=None):
    header = ",".join(NAMES) + (f"\n{','.join([unit] * 6)}" if unit else "")
    np.savetxt(path, x, delimiter=",", header=header, comments="", encoding="utf-8")


def refused(cli, path, *more):
    line = cli.error("clean", path, *REMOVE, "-o", f"new/{path}", *more)
    assert line == cli.error("apply", path, *REMOVE[:2], "-o", "new/s.npy", *more)
    assert not Path("new").exists()
    return line


@pytest.fixture
def fitted(cli):
    save("x.edf", run())
    cli.text("separate", "x.edf", "-o", "out", *QUICK)
    return cli


def test_each_channel_keeps_its_mean_in_every_run(cli):
    offsets = np.random.default_rng(2).uniform(-0.02, 0.02, (2, 6))
    save("x.bdf", run() + offsets[0])
    save("y.bdf", run(2) + offsets[1])
    cli.text("separate", "x.bdf", "-o", "out", *QUICK)
    for name in ("y", "x"):
        cli.text("clean", f"{name}.bdf", *REMOVE, "-o", f"new/{name}.bdf")
        before, after = (io.read(path).data[:] for path in (f"{name}.bdf", f"new/{name}.bdf"))
        assert_allclose(after.mean(axis=0), before.mean(axis=0), atol=1e-8)
        assert after.var(axis=0).sum() < 0.8 * before.var(axis=0).sum()
    assert_allclose(unbraid.load("out/model.npz").remove(before, [0]), after, atol=1e-8)


REFERENCES = {
    "recorded": lambda x: x,
    "average": lambda x: x - x.mean(axis=1, keepdims=True),
    "vertex": lambda x: x - x[:, 1:2],
    "ears": lambda x: x - x[:, 4:].mean(axis=1, keepdims=True),
}


@pytest.mark.parametrize("options", [(), ("--components", 3), ("--channels", "Fz,Cz,Pz,M1,M2")])
@pytest.mark.parametrize(
    ("before", "after"),
    [*(("recorded", name) for name in ("average", "vertex", "ears")), ("average", "recorded")],
)
def test_another_reference_is_refused_and_the_same_is_not(cli, before, after, options):
    save("x.edf", REFERENCES[before](run()))
    save("same.edf", REFERENCES[before](run(2)))
    save("other.edf", REFERENCES[after](run()))
    cli.text("separate", "x.edf", "-o", "out", *options, *QUICK)
    assert "the reference of other.edf has changed" in refused(cli, "other.edf")
    cli.text("clean", "same.edf", *REMOVE, "-o", "c.edf")


def test_a_model_from_python_shows_its_reference_too(cli):
    os.mkdir("out")
    save("x.edf", run())
    unbraid.fit(REFERENCES["ears"](run()), channel_names=NAMES).save("out/model.npz")
    assert "no longer the average of M1 and M2" in refused(cli, "x.edf")


def test_a_source_that_falls_silent_is_no_change_of_reference(fitted):
    save("y.edf", np.random.default_rng(2).laplace(size=(4000, 4)) @ MIXING.T[:4])
    fitted.text("clean", "y.edf", *REMOVE, "-o", "c.edf")


def test_known_units_are_converted(cli):
    save("x.fif", run() + 1e-3)
    save_table("x.csv", (run() + 1e-3) * 1e6, "uV")
    cli.text("separate", "x.csv", "-o", "out", *QUICK)
    assert "converted from uV to V" in cli.text("clean", "x.fif", *REMOVE, "-o", "c.fif")
    cli.text("clean", "x.csv", *REMOVE, "-o", "c.csv")
    assert_allclose(io.read("c.fif").data[:] * 1e6, io.read("c.csv").data[:], atol=1e-2)
    cli.text("apply", "x.fif", *REMOVE[:2], "-o", "s.npy")
    assert_allclose(np.load("s.npy"), io.read("out/sources.csv").data[:], atol=1e-3)
    save("y.fif", run(), "T")
    assert "is T in y.fif, but uV in the model" in refused(cli, "y.fif")


@pytest.mark.parametrize(("factor", "word"), [(1e6, "larger"), (1e-6, "smaller")])
def test_a_millionfold_scale_is_noticed_with_no_unit(cli, factor, word):
    for name, gain in (("x", 1), ("far", factor), ("near", factor ** (1 / 3))):
        np.save(f"{name}.npy", run() * gain)
    cli.text("separate", "x.npy", "-o", "out", *QUICK)
    assert f"about 1,000,000 times {word}" in refused(cli, "far.npy")
    cli.text("clean", "near.npy", *REMOVE, "-o", "c.npy")
    assert unbraid.load("out/model.npz").remove(np.load("far.npy"), [0]).shape == (4000, 6)


def test_another_rate_gets_a_note(fitted):
    save("y.edf", run(2), rate=500.0)
    assert not fitted.json("clean", "x.edf", *REMOVE, "-o", "c.edf")["notes"]
    (note,) = fitted.json("clean", "y.edf", *REMOVE, "-o", "d.edf")["notes"]
    assert "sample rate of 200 Hz, and y.edf has 500 Hz" in note


def test_other_projectors_and_compensation_are_refused(cli):
    raw = mne.io.RawArray(run().T * 1e-8, mne.create_info(NAMES, 200, "mag"), verbose="error")
    raw.save("x_raw.fif", verbose="error")
    cli.text("separate", "x_raw.fif", "-o", "out", *QUICK)
    projectors = mne.compute_proj_raw(raw, n_mag=1, verbose="error")
    projected = raw.copy().add_proj(projectors, verbose="error")
    projected.save("waiting_raw.fif", verbose="error")
    cli.text("clean", "waiting_raw.fif", *REMOVE, "-o", "c_raw.fif")
    projected.apply_proj(verbose="error").save("y_raw.fif", verbose="error")
    for entry in raw.info["chs"]:
        entry["coil_type"] |= 3 << 16
    raw.save("z_raw.fif", verbose="error")
    for name, cause in (("y_raw.fif", "projectors"), ("z_raw.fif", "compensation grade")):
        assert cause in refused(cli, name)
        assert cause in cli.error("separate", "x_raw.fif", name, "-o", "new")


def test_a_model_of_the_first_release_cleans(cli):
    path = Path(__file__).with_name("data") / "model-version-1.npz"
    with np.load(path) as file:
        mixing, mean = file["mixing"], file["mean"]
    sources = np.random.default_rng(0).laplace(size=(2000, mixing.shape[1]))
    sources -= sources.mean(axis=0)
    names = unbraid.Model.load(path).channel_names_
    recording = io.Recording(sources @ mixing.T + mean, list(map(io.Channel, names)))
    io.write("x.csv", recording)
    cli.text("clean", "x.csv", "--model", path, "--remove", 0, "-o", "c.npy")
    assert_allclose(np.load("c.npy"), sources[:, 1:] @ mixing.T[1:] + mean, atol=1e-4)


@pytest.mark.parametrize("command", [("clean", "--remove", 0), ("apply",)])
def test_a_pattern_that_the_shell_expands_costs_no_recording(fitted, command):
    save("a.edf", run(2))
    before = Path("a.edf").read_bytes()
    line = fitted.error(*command, *REMOVE[:2], "-o", "a.edf", "x.edf")
    assert "a.edf exists" in line
    assert "--overwrite" in line
    assert Path("a.edf").read_bytes() == before
    assert "is an input" in fitted.error(
        *command, "x.edf", *REMOVE[:2], "-o", "x.edf", "--overwrite"
    )


@pytest.mark.parametrize("old_size", [10, 10**6])
@pytest.mark.parametrize("link", [os.symlink, os.link, os.rename])
def test_an_overwritten_file_keeps_its_mode_and_links(fitted, link, old_size):
    fitted.text("clean", "x.edf", *REMOVE, "-o", "expected.edf")
    os.mkdir("elsewhere")
    stored = Path("elsewhere/stored.edf").resolve()
    stored.write_bytes(bytes(old_size))
    stored.chmod(0o600)
    link(stored, "c.edf")
    assert "exists" in fitted.error("clean", "x.edf", *REMOVE, "-o", "c.edf")
    fitted.text("clean", "x.edf", *REMOVE, "-o", "c.edf", "--overwrite")
    assert Path("c.edf").read_bytes() == Path("expected.edf").read_bytes()
    assert stat.S_IMODE(os.stat("c.edf").st_mode) == 0o600
    assert Path("c.edf").is_symlink() == (link is os.symlink)
    assert link is os.rename or (
        stored.samefile("c.edf") and os.listdir("elsewhere") == [stored.name]
    )


def test_a_link_to_nothing_counts_as_a_file(fitted):
    os.symlink("absent.edf", "c.edf")
    assert "exists" in fitted.error("clean", "x.edf", *REMOVE, "-o", "c.edf")
    fitted.text("clean", "x.edf", *REMOVE, "-o", "c.edf", "--overwrite")
    assert io.read("absent.edf").n_samples == 4000


def test_an_ending_in_capitals(fitted):
    fitted.text("clean", "x.edf", *REMOVE, "-o", "C.FIF")
    assert io.read("C.FIF").channel_names == NAMES


def test_the_reports_command_takes_a_name_that_starts_with_a_dash(cli):
    save_table("-dash.csv", run())
    cli.text("separate", "./-dash.csv", "-o", "./-out", "--method", "fastica")
    page = unescape(Path("-out/report.html").read_text(encoding="utf-8"))
    words = re.search(r"unbraid (clean [^<\"]*?\.csv) --model \S+ -o [^\s<\"]+", page)[0].split()
    cli.text(*words[1:], "--remove", 0)
    assert Path("-out/-dash_cleaned.csv").exists()
