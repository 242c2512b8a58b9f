"""Random device-like tables: the signals are found, and all other bytes come back."""

from dataclasses import replace

import numpy as np
import pytest
from made_tables import SIGNAL, Table, held, mixed, spelled, unfiltered

from unbraid import io
from unbraid.io import channels

N = 700
ELECTRODES = ["Fp1", "AF7", "F3", "Cz", "T7", "P8", "TP10", "O2", "FC5", "Pz"]
NAMINGS = [
    lambda k: ELECTRODES[k],
    lambda k: f"EEG.{ELECTRODES[k]}",
    lambda k: f"{ELECTRODES[k]} (µV)",
    lambda k: f"EXG Channel {k}",
    lambda k: f"ch{k + 1}",
    lambda k: f"Lead {'I' * (k + 1)}",
    lambda k: f"x{k}",
    lambda k: f"{['north', 'south', 'east', 'west', 'up', 'down'][k]}",
]
RATE_LINES = [
    "%Sample Rate = {} Hz",
    "# sampling_frequency: {}",
    "Sampling rate (Hz): {}",
    "// fs={}",
    '# {{"device": "none", "sampling rate": {}}}',
]
TITLES = ["Session 3 of 5", "# exported 2020-01-01 09:00", "", "Notch filter: 50 Hz", 'a 5" disk']


def bookkeeping(rng, rate):
    """By kind: the names that it goes by, and its cells. "" needs no name to be known."""
    rows = np.arange(N)
    seconds = rows / rate
    bursts = 1_577_869_200_000 + np.repeat(rows[::4], 4)[:N] * 1000 // rate
    events = np.where(rng.random(N) < 0.01, rng.integers(1, 9, N), 0)
    events[[5, 500]] = 3
    words = rng.choice(["rest", "007", "-", "#3", '"two\nlines"', '"a,b;c ""d"""', "é"], N)
    return {
        "seconds": (["time", "Time (s)", "timestamps", ""], spelled(seconds + 50, "{:.4f}")),
        "milliseconds": (["time_ms", "millis", ""], spelled(rows * 1000 // rate)),
        "bursts": (["Timestamp", "received", ""], spelled(bursts)),
        "counter": (
            ["Sample Index", "nSeq", "foo", ""],
            spelled(rows % rng.choice([16, 128, 256])),
        ),
        "trial": (["trial", "Block", "bar", ""], spelled(1 + rows // 100, "{:03}")),
        "class": (["class", "condition", "eyes", ""], spelled(rows // 150 % 2)),
        "shuffled class": (["class", "target"], spelled(rng.integers(0, 3, N))),
        "marker": (["Marker", "TRIG", "baz", ""], spelled(events)),
        "sparse marker": (["event", "key"], [str(event or "") for event in events]),
        "gyro": (["GYROX", "accel_z", "AccY"], spelled(rng.normal(size=N), "{:.3f}")),
        "slow sensor": (["Accel 0", "qux", ""], spelled(held(N, rng.integers(2, 12)), "{:.3f}")),
        "contact": (["CQ_AF3", "RAW_CQ", "Impedance"], spelled(rng.integers(400, 900, N))),
        "battery": (["Battery", "level", ""], spelled(90 - rows // 300)),
        "idle": (["Other", "quux", ""], ["0.0"] * N),
        "text": (["note", "phase", ""], list(words)),
        "time of day": (["clock", ""], spelled(seconds, "09:00:{:06.3f}")),
    }


def device_table(seed):
    rng = np.random.default_rng(seed)

    def one_of(options):
        return options[rng.integers(len(options))]

    rate, count = one_of([125, 200, 250, 256, 500]), int(rng.integers(2, 7))
    delimiter = one_of([",", ", ", ";", "\t", "|", "  "])
    style = one_of(["{:.2f}", "{:.5f}", "{:.0f}"])
    decimal = one_of(".,") if delimiter in ";\t" and style != "{:.0f}" else "."
    has_header = rng.random() < 0.75
    naming = one_of(NAMINGS)
    columns = [(naming(k), None) for k in range(count)]
    kinds = bookkeeping(rng, rate)
    for kind in rng.choice(list(kinds), rng.integers(1, 7), replace=False):
        names, cells = kinds[kind]
        if (has_header or "" in names) and (delimiter.strip(" ") or kind != "sparse marker"):
            cells = cells if kind == "text" else [cell.replace(".", decimal) for cell in cells]
            place = one_of([0, len(columns), rng.integers(len(columns))])
            columns.insert(place, (one_of([name for name in names if name]), cells))
    quote = '"' if delimiter == "  " else one_of(["", "", '"', "'"])
    above = [one_of(TITLES) for _ in range(rng.integers(3))]
    states_rate = rng.random() < 0.6
    above += [one_of(RATE_LINES).format(rate)] * states_rate
    above += [delimiter.join(f"{quote}{name}{quote}" for name, _ in columns)] * has_header
    table = Table.of(
        above,
        [cells for _, cells in columns],
        one_of([mixed, unfiltered])(N, count, seed),
        delimiter,
        end := one_of(["\n", "\r\n", "\r"]),
        style=style,
        decimal=decimal,
        encoding=one_of(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    )
    rows = table.template.split(SIGNAL + end)
    if len(rows) > 50:
        rows[rng.integers(1, 50)] += SIGNAL + end + one_of(["", "# paused, 3 s"]) + end + "\x02"
        table.template = (SIGNAL + end).join(rows).replace("\x02" + SIGNAL + end, "")
    table.template = one_of(
        [table.template, table.template.removesuffix(end), table.template + end]
    )
    names = [name for name, cells in columns if cells is None] if has_header else None
    return table, names, rate if states_rate else None


@pytest.mark.parametrize("seed", [*range(80), 1050, 1402, 1587])
def test_signals_are_found_and_all_else_comes_back(tmp_path, seed):
    table, names, rate = device_table(seed)
    recording = io.read(table.save(tmp_path / "in.txt"))
    picks, _ = channels.pick(recording)
    data = recording.data[:].copy()
    step = {"{:.2f}": 1e-2, "{:.5f}": 1e-5, "{:.0f}": 1}[table.style]
    np.testing.assert_allclose(data[:, picks], table.signals, rtol=0, atol=0.51 * step)
    assert recording.named == (names is not None)
    assert names in (None, [recording.channel_names[k] for k in picks])
    assert rate in (None, recording.sample_rate)

    data[:, picks] = data[:, picks][::-1] / 3
    io.write(tmp_path / "out.txt", replace(recording, data=data, changed=picks))
    written = table.signals_in(tmp_path / "out.txt")
    most = min(step, data[:, picks].std(axis=0).max() / 500)
    np.testing.assert_allclose(written, data[:, picks], rtol=0, atol=0.51 * most)
