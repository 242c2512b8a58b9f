"""`separate` and `clean` on tables as devices and people write them."""

from pathlib import Path

import edfio
import numpy as np
import pytest
import soundfile
from made_tables import SIGNAL, Table, held, mixed, spelled, unfiltered
from scipy import signal

import unbraid
from unbraid import io

N = 2600
ROWS = np.arange(N)
QUICK = ("--method", "fastica", "--no-report")
BOARD = ["%Amplifier log", "%Number of channels = 4", "%Sample Rate = 200 Hz", "%Board = none"]
LEADS = ["lead1", "lead2", "lead3"]
SECONDS = spelled(ROWS / 500, "{:.3f}")


def separate_and_clean(cli, name):
    summary = cli.json("separate", name, "-o", "out", *QUICK)
    cleaned = Path(f"cleaned{Path(name).suffix}")
    cli.json("clean", name, "--model", "out/model.npz", "--remove", 0, "-o", cleaned)
    return summary, cleaned


def cleaned_table(cli, table, name="in.csv"):
    """The summary and the cleaned signals, once they are the model's and all else is kept."""
    summary, path = separate_and_clean(cli, table.save(Path(name)))
    after = table.signals_in(path)
    removed = (table.signals - after) - (table.signals - after).mean(axis=0)
    source = unbraid.Model.load("out/model.npz").transform(table.signals)[:, 0]
    assert np.abs(np.corrcoef(source, removed.T)[0, 1:]).min() > 0.99
    return summary, after


def facts(summary):
    return summary["channels"], summary["sample_rate"], summary["highpass"]


def board_columns():
    stamps = 1_577_869_200_000 + ROWS // 3 * 15
    motion = [spelled(held(N, 8, seed), "{:.3f}") for seed in range(3)]
    of_day = spelled(stamps % 60_000 / 1000, "09:00:{:06.3f}")
    return [ROWS % 256, *[None] * 4, *motion, [0] * N, [0] * N, stamps, of_day]


def test_names_and_rate_inside_the_first_line(cli):
    rng = np.random.default_rng(0)
    labels = "COUNTER INTERPOLATED AF3 T7 Pz T8 AF4 RAW_CQ GYROX GYROY MARKER TIME_STAMP_s"
    first = f"title:a, recorded:01.01.20 09.00.00, sampling:128, labels:{labels} TIME_STAMP_ms"
    gyros = [np.repeat(rng.integers(7990, 8010, N // 4), 4) for _ in range(2)]
    others = [rng.integers(400, 900, N), *gyros, [0] * N, ROWS // 128, ROWS % 128 * 1000 // 128]
    columns = [ROWS % 129, [0] * N, *[None] * 5, *others]
    table = Table.of([f"{first}, chan:13, units:uV"], columns, 4200 + mixed(N, 5))
    summary, _ = cleaned_table(cli, table)
    assert facts(summary) == (["AF3", "T7", "Pz", "T8", "AF4"], 128, 1)


def test_unfiltered_eeg_is_fitted_on_a_high_passed_copy(cli):
    eeg = [f"EXG Channel {k}" for k in range(4)]
    others = [f"Accel Channel {k}" for k in range(3)] + ["Digital Channel 0", "Analog Channel 0"]
    header = ", ".join(["Sample Index", *eeg, *others, "Timestamp", "Timestamp (Formatted)"])
    table = Table.of([*BOARD, header], board_columns(), unfiltered(N, 4), ", ", "\r\n")
    summary, after = cleaned_table(cli, table, "in.txt")
    assert facts(summary) == (eeg, 200, 1)
    high_pass = signal.butter(4, 1, "high", fs=200, output="sos")
    before, after = (signal.sosfiltfilt(high_pass, x, axis=0).std() for x in (table.signals, after))
    assert after < before / 2


def test_no_header_and_a_first_row_of_zeros(cli):
    zeros = ",".join(["0.0"] * 12)
    table = Table.of([*BOARD, zeros], board_columns(), unfiltered(N, 4), ", ", "\r\n")
    summary, _ = cleaned_table(cli, table, "in.txt")
    assert facts(summary) == (["ch1", "ch2", "ch3", "ch4"], 200, 1)
    assert summary["n_samples"] == N + 1


def test_a_class_column(cli):
    names = ["Fp1", "Fp2", "F3", "F4", "C3", "C4"]
    columns = [*[None] * 6, ROWS // 400 % 2]
    summary, _ = cleaned_table(cli, Table.of([",".join([*names, "class"])], columns, mixed(N, 6)))
    assert summary["channels"] == names


def test_a_clock_that_jitters_and_steps_back(cli):
    lateness = np.repeat(np.random.default_rng(0).normal(0, 0.007, N), 12)[:N]
    columns = [spelled(52000 + ROWS / 256 + lateness, "{:.3f}"), *[None] * 4, [0] * N]
    table = Table.of(["timestamps,TP9,AF7,AF8,TP10,Marker0"], columns, mixed(N, 4))
    assert facts(cleaned_table(cli, table)[0]) == (["TP9", "AF7", "AF8", "TP10"], 256, 1)


@pytest.mark.parametrize(
    ("header", "units"),
    [
        (["'Elapsed time','lead1','lead2','lead3'", "'seconds','mV','mV','mV'"], ["mV"] * 3),
        (["time,lead1,lead2,lead3", "s,mV,mV,mmHg"], ["mV", "mV", "mmHg"]),
        (["time,lead1,lead2,lead3", "s,lux,bar,rpm"], ["lux", "bar", "rpm"]),
        (["time,lead1,lead2,lead3", "Seconds,Volts,Volts,Volts"], ["Volts"] * 3),
    ],
)
def test_a_row_of_units(cli, header, units):
    table = Table.of(header, [SECONDS, *[None] * 3], mixed(N, 3))
    assert facts(cleaned_table(cli, table)[0]) == (LEADS, 500, 0)
    assert [channel.unit for channel in io.read("in.csv").channels[1:]] == units


def test_missing_cells_are_gaps_and_stay(cli):
    table = Table.of(["time (s),lead1,lead2,lead3"], [SECONDS, *[None] * 3], mixed(N, 3))
    lines = table.template.split("\n")
    lines[701:713] = [f"{stamp},9000.5,-,3.51" for stamp in SECONDS[700:712]]
    table = Table("\n".join(lines), np.delete(table.signals, slice(700, 712), axis=0))
    summary, _ = cleaned_table(cli, table)
    assert facts(summary) == (LEADS, 500, 0)
    assert unbraid.Model.load("out/model.npz").left_out_.tolist() == [[700, 712]]
    assert "12 samples" in cli.text("separate", "in.csv", "-o", "out", *QUICK)


def labels(*some):
    return [some[k % len(some)] for k in range(N)]


KEPT = {
    "a quoted line break": (
        ["a,b,c,note"],
        [None] * 3 + [["x", '"y\nz"', *(f"w{k}" for k in ROWS[2:])]],
    ),
    "a title and comments": (["Run 4", "", "# by me, today", "a,b,c"], [None] * 3),
    "labels like numbers": (["a,b,c,id"], [None] * 3 + [labels("007", "-", "010")]),
    "labels like numbers, and words": (["a,b,c,who"], [None] * 3 + [labels("007", "-", "me", "u")]),
    "equal headings": (["a,a,b,note,note"], [None] * 3 + [labels("x"), labels("y")]),
    "text with no heading": (["a,b,c,"], [None] * 3 + [labels("x", "y")]),
    "rows that start with #": (["note,a,b,c"], [labels("# 1", "x", "# y"), *[None] * 3]),
    "text that looks like a formula": (["=a,b,c,note"], [None] * 3 + [labels("=1+1", "@x")]),
    "trials, a counter and a late clock": (
        ["trial,condition,n,a,b,c,elapsed"],
        [1 + ROWS // 200, ROWS // 200 % 3, ROWS % 256, *[None] * 3, 4 * ROWS],
    ),
}


@pytest.mark.parametrize("case", KEPT)
def test_all_but_the_signals_is_kept(cli, case):
    summary, _ = cleaned_table(cli, Table.of(*KEPT[case], mixed(N, 3)))
    assert summary["n_channels"] == 3


def test_comments_and_a_footer_among_the_rows_are_kept(cli):
    table = Table.of(["t,a,b,c"], [SECONDS, *[None] * 3], mixed(N, 3))
    lines = table.template.split("\n")
    lines[900:900] = ["# 1.798,1,2,3", "% moved, 2 cm", ",,,", "t,a,b,c"]
    table.template = "\n".join(lines) + "Samples,2600\nEnd of data\x1a"
    assert cleaned_table(cli, table)[0]["n_samples"] == N
    assert table.template.count(SIGNAL) == 3 * N
    assert io.read("in.csv").breaks == [899]


def test_a_sound_file_gets_the_signals_only(cli):
    Table.of(["time,a,b,c"], [SECONDS, *[None] * 3], mixed(N, 3)).save(Path("in.csv"))
    cli.json("separate", "in.csv", "-o", "out", *QUICK)
    cli.json("clean", "in.csv", "--model", "out/model.npz", "--remove", 0, "-o", "cleaned.wav")
    sound, rate = soundfile.read("cleaned.wav")
    assert (sound.shape, rate) == ((N, 3), 500)


@pytest.mark.parametrize("n_rows", [3, 40])
def test_too_many_columns_are_refused_before_any_is_parsed(cli, monkeypatch, n_rows):
    monkeypatch.setattr("pandas.read_csv", None)
    header = ",".join(f"c{k}" for k in range(100_000))
    Path("wide.csv").write_text(header + ("\n" + ",".join(["1.5"] * 100_000)) * n_rows)
    assert "100,000 columns, and the limit is" in cli.error("separate", "wide.csv", "-o", "out")


def test_a_headsets_edf_whose_channels_are_all_in_microvolts(cli):
    rng, n = np.random.default_rng(0), 2560
    names = ["AF3", "F7", "F3", "FC5", "T7", "P7", "O1", "O2", "P8", "T8", "FC6", "F4", "F8", "AF4"]
    eeg = dict(zip(names, 4200 + mixed(n, 14).T, strict=True))
    others = {name: rng.integers(400, 900, n) for name in ("RAW_CQ", "GYROX", "GYROY", "CQ_F7")}
    every = {"COUNTER": ROWS[:n] % 129, "INTERPOLATED": np.zeros(n), **eeg, **others}
    every |= {"MARKER": np.zeros(n), "X": ROWS[:n] // 500}
    form = {"physical_dimension": "uV", "physical_range": (0, 16000)}
    signals = [edfio.EdfSignal(x.astype(float), 128, label=k, **form) for k, x in every.items()]
    edfio.Edf(signals).write("in.edf")
    summary, cleaned = separate_and_clean(cli, "in.edf")
    assert facts(summary) == (names, 128, 1)
    for before, after in zip(
        *(edfio.read_edf(p).signals for p in ("in.edf", cleaned)), strict=True
    ):
        assert np.array_equal(before.digital, after.digital) == (before.label not in names)
