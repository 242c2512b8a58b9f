"""`clean` on a BIDS study."""

import csv
import json
import shutil
import tracemalloc
from pathlib import Path

import mne
import mne_bids
import numpy as np
import pytest

from bench import scenes
from unbraid.cli import cleaning, run
from unbraid.cli.console import Console

CALL = ("clean", "study", "--remove", "auto", "-o", "study/derivatives/clean", "--components", "5")
QUICK = (*CALL, "--no-report")
OUT = Path(CALL[5])
TRAP = "=<b>1"


def bids_path(subject, root="study", **more):
    return mne_bids.BIDSPath(f"{subject:02}", task="rest", datatype="eeg", root=root, **more)


def make_study(folder, n_subjects, **more):
    with mne.use_log_level("error"):
        for subject in range(1, n_subjects + 1):
            raw = mne.io.RawArray(scenes.head(20, subject).X.T, scenes.head_info())
            raw.info["line_freq"] = 50
            if subject == 2:
                raw.rename_channels({"Cz": TRAP})
                raw[[4, 9, 14], :] = 0
            path = bids_path(subject, folder, **more)
            mne_bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True)


@pytest.fixture(scope="module")
def twenty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bids") / "study"
    make_study(folder, 20)
    return folder


def outputs():
    return {path: path.stat().st_mtime_ns for path in OUT.glob("*/*/*")}


def table():
    with (OUT / "study.tsv").open(encoding="utf-8") as file:
        return {row["session"]: row for row in csv.DictReader(file, delimiter="\t")}


def test_twenty_subjects_of_which_one_is_damaged(cli, capsys, monkeypatch, twenty):
    shutil.copytree(twenty, "study")
    damaged = bids_path(7, suffix="eeg", extension=".eeg").fpath
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:1001])
    held, step = [], Console.step

    def measuring(*arguments):
        held.append(tracemalloc.get_traced_memory()[0])
        if len(held) == 15:
            tracemalloc.start()
        step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Console, "step", measuring)
        assert run(QUICK) == 2
        tracemalloc.stop()
    assert held[-1] - held[15] < len(whole)
    printed = capsys.readouterr()
    assert "Cleaned 19 of 20" in printed.out
    assert "[20/20] sub-20" in printed.err
    assert printed.err.splitlines()[-1] == "unbraid: these could not be cleaned: sub-07"
    rows = table()
    assert [name for name, row in rows.items() if row["status"] != "cleaned"] == ["sub-07"]
    assert "truncated" in rows["sub-07"]["remark"]
    assert "bad channels: high" in rows["sub-02"]["remark"]
    assert sum("unusual" in row["remark"] for row in rows.values()) < 4
    assert not (OUT / "sub-07").exists()

    for subject in (1, 2, 20):
        before, after = (
            mne_bids.read_raw_bids(bids_path(subject, root), verbose="error")
            for root in ("study", OUT)
        )
        assert np.ptp(after.get_data("Fp1")) < 0.3 * np.ptp(before.get_data("Fp1"))
        assert set(after.info["bads"]) == ({"Fz", TRAP, "Pz"} if subject == 2 else set())
    description = json.loads((OUT / "dataset_description.json").read_bytes())
    assert description["DatasetType"] == "derivative"
    page = (OUT / "study.html").read_text(encoding="utf-8")
    assert "=&lt;b&gt;1" in page
    assert page.index("sub-07") < page.index("sub-02") < page.index("sub-01")

    first = outputs()
    damaged.write_bytes(whole)
    assert cli.json(*QUICK)["failed"] == []
    assert first.items() < outputs().items()
    assert [name for name, row in table().items() if row["status"] != "done before"] == ["sub-07"]


def test_tables_are_honoured_and_ctrl_c_is_resumed(cli, capsys, monkeypatch):
    for session in "ab":
        make_study("study", 1, session=session, run=1)
    make_study("study", 1, session="b", run=2)
    second = bids_path(1, session="b", run=2)
    mne_bids.mark_channels(second, ch_names="O1", status="bad", verbose="error")
    events = second.copy().update(suffix="events", extension=".tsv").fpath
    events.write_text("onset\tduration\ttrial_type\n1\t0\tgo\n2\t1.5\tBAD_cough\n")
    types = second.copy().update(session="a", run=1, suffix="channels", extension=".tsv").fpath
    types.write_text(types.read_text("utf-8").replace("Fp2\tEEG", "Fp2\tEOG"), "utf-8")

    clean_runs = cleaning.clean_runs

    def interrupted(job, runs, *more):
        if len(runs) == 2:
            raise KeyboardInterrupt
        return clean_runs(job, runs, *more)

    with monkeypatch.context() as patch:
        patch.setattr(cleaning, "clean_runs", interrupted)
        assert run(CALL) == 130
    capsys.readouterr()
    statuses = [each["status"] for each in cli.json(*CALL)["sessions"]]
    assert statuses == ["done before", "cleaned"]
    a, b = (json.loads((OUT / f"reports/sub-01_ses-{s}/record.json").read_bytes()) for s in "ab")
    assert (a["channels_left_out"], b["channels_left_out"]) == (
        {"Fp2": "type eog"},
        {"O1": "marked bad"},
    )
    (stretch,) = (each for each in b["stretches_left_out"] if each["reason"] == "marked bad")
    assert ("run-2" in stretch["file"], stretch["start"], stretch["stop"]) == (True, 400, 700)
    read = mne_bids.read_raw_bids(second.copy().update(root=OUT), verbose="error")
    assert (list(read.annotations.description), read.info["bads"]) == (["go", "BAD_cough"], ["O1"])
    assert 'href="reports/sub-01_ses-a/report.html"' in (OUT / "study.html").read_text("utf-8")
    assert (OUT / "reports/sub-01_ses-a/report.html").exists()

    before = outputs()
    assert "other options" in cli.error(*QUICK)
    assert outputs() == before
    assert cli.json(*QUICK, "--overwrite")["sessions"][0]["status"] == "cleaned"


def test_a_study_is_not_written_over(cli):
    make_study("study", 1)
    shutil.copytree("study", "other")
    assert "is an input" in cli.error(*CALL[:5], "study", "--overwrite")
    assert "exists" in cli.error(*CALL[:5], "other")
