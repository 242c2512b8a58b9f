"""Made-up mixtures in the layouts of real recorders, separated and cleaned with no option."""

import json
from pathlib import Path

import numpy as np
import pytest
from made_tables import Table, held, mixed, spelled, unfiltered

N = 2500
ROWS = np.arange(N)
ZEROS = ["0.0"] * N
BANDS = ["Delta", "Theta", "Alpha", "Beta", "Gamma"]
MUSE = ["TP9", "AF7", "AF8", "TP10"]


def noise(seed, style="{:.3f}", mean=0.0, size=1.0):
    return spelled(np.random.default_rng(seed).normal(mean, size, N), style)


def slow(count, every, seed=0):
    return [spelled(held(N, every, seed + k), "{:.4f}") for k in range(count)]


def unix(rate, burst=1):
    return spelled(1_700_000_000 + ROWS // burst * burst / rate + ROWS % burst * 2e-5, "{:.6f}")


def of_day(rate, burst=1):
    return spelled(ROWS // burst * burst / rate, "2024-03-01 14:56:{:06.3f}")


def cyton_columns():
    """The accelerometer reports at every tenth sample, and its raw bytes follow."""
    is_due, rng = ROWS % 10 == 0, np.random.default_rng(0)
    motion = [spelled(held(N, 10, k) * is_due, "{:.4f}") for k in range(3)]
    raw = [spelled(rng.integers(0, 256, N) * is_due, "{:.1f}") for _ in range(6)]
    others = [*motion, ["192.0"] * N, *raw, *[ZEROS] * 3, unix(250, 30), ZEROS]
    return [spelled(ROWS % 256, "{:.1f}"), *[None] * 8, *others]


def openbci_gui():
    eeg = [f"EXG Channel {k}" for k in range(8)]
    names = ["Sample Index", *eeg, *(f"Accel Channel {k}" for k in range(3)), *["Other"] * 7]
    names += [*(f"Analog Channel {k}" for k in range(3)), "Timestamp", "Other"]
    above = ["%OpenBCI Raw EXG Data", "%Number of channels = 8", "%Sample Rate = 250 Hz"]
    above += ["%Board = OpenBCI_GUI$BoardCytonSerial", ", ".join([*names, "Timestamp (Formatted)"])]
    return Table.of(above, [*cyton_columns(), of_day(250, 30)], unfiltered(N, 8), ", "), eeg, 250, 1


def brainflow():
    table = Table.of([], cyton_columns(), unfiltered(N, 8), "\t", style="{:.6f}")
    return table, [f"ch{k}" for k in range(1, 9)], 250, 1


def mind_monitor():
    eeg = [f"RAW_{place}" for place in MUSE]
    names = ["TimeStamp", *(f"{band}_{place}" for band in BANDS for place in MUSE), *eeg]
    names += ["AUX_RIGHT", *(f"{a}_{b}" for a in ("Accelerometer", "Gyro") for b in "XYZ")]
    names += ["HeadBandOn", *(f"HSI_{place}" for place in MUSE), "Battery", "Elements"]
    columns = [of_day(256, 12), *slow(20, 26), *[None] * 4, noise(0, mean=800, size=40)]
    columns += [*slow(6, 5, 30), [1] * N, *[spelled(1.0 + ROWS // 700 % 2)] * 4, ["85.0"] * N]
    table = Table.of([",".join(names)], columns, 800 + mixed(N, 4))
    lines = table.template.split("\n")
    for k in range(1, N, 300):
        lines.insert(k, lines[k][:23] + "," * 38 + "/muse/elements/blink")
    table.template = "\n".join(lines)
    return table, eeg, 256, 1


def muse_lsl():
    columns = [spelled(1.7e9 + ROWS / 256, "{:.3f}"), *[None] * 4, noise(0, size=30)]
    return Table.of([f"timestamps,{','.join(MUSE)},Right AUX"], columns, mixed(N, 4)), MUSE, 256, 1


def emotiv_pro():
    places = ["AF3", "T7", "Pz", "T8", "AF4"]
    eeg = [f"EEG.{place}" for place in places]
    names = ["Timestamp", "OriginalTimestamp", "EEG.Counter", "EEG.Interpolated", *eeg, "EEG.RawCq"]
    names += ["EEG.Battery", "EEG.BatteryPercent", "MarkerIndex", "MarkerType", "MarkerValueInt"]
    names += ["EEG.MarkerHardware", *(f"CQ.{place}" for place in [*places, "Overall"])]
    names += ["EQ.SampleRateQuality", "MOT.CounterMems", "MOT.Q0", "MOT.AccX", "POW.AF3.Theta"]
    first = "title:run, start timestamp:1700000000.0, headset type:INSIGHT, channels:27, "
    first += "sampling rate:eeg_128;mot_32;pow_8, samples:2500, version:2.1"

    def every(step, cells):
        return [cell if k % step == 7 % step else "" for k, cell in enumerate(cells)]

    columns = [unix(128), unix(128, 4), ROWS % 128, ZEROS, *[None] * 5, noise(0, "{:.0f}", 500, 90)]
    columns += [[4] * N, [88] * N, *[every(900, ROWS // 900 + 1)] * 3, ZEROS, *[[4] * N] * 6]
    columns += [every(64, ["1.0"] * N), every(4, ROWS // 4 % 32)]
    columns += [every(4, noise(1)), every(4, noise(2)), every(16, noise(3))]
    table = Table.of([first, ",".join(names)], columns, 4200 + mixed(N, 5), style="{:.6f}")
    return table, eeg, 128, 1


def gtec_unicorn():
    """The file does not state its rate."""
    eeg = [f"EEG {k}" for k in range(1, 9)]
    names = [*eeg, *(f"{a} {b}" for a in ("Accelerometer", "Gyroscope") for b in "XYZ")]
    names += ["Battery Level", "Counter", "Validation Indicator"]
    columns = [*[None] * 8, *map(noise, range(6)), ["66.667"] * N, 308_202 + ROWS, [1] * N]
    return Table.of([",".join(names)], columns, mixed(N, 8), end="\r\n"), eeg, None, 0


def bitalino():
    signals = ["A1", "A2", "A3"]
    device = {"sensor": ["EMG"] * 3, "column": ["nSeq", "I1", "I2", "O1", "O2", *signals]}
    device |= {"sync interval": 2, "time": "19:49:30.350", "comments": "", "channels": [1, 2, 3]}
    device |= {"digital IO": [0, 0, 1, 1], "sampling rate": 1000, "label": signals}
    above = ["# OpenSignals Text File Format", f"# {json.dumps({'20:16:04:12': device})}"]
    columns = [ROWS % 16, ROWS // 800 % 2, [1] * N, [0] * N, [0] * N, *[None] * 3, [""] * N]
    table = Table.of([*above, "# EndOfHeader"], columns, 512 + mixed(N, 3), "\t", style="{:.0f}")
    return table, signals, 1000, 0


def labchart():
    above = ["Interval=\t0.001 s", "ExcelDateTime=\t4.5352e+04\t01/03/2024 14:56:05.422"]
    above += ["TimeFormat=\tStartOfBlock", "DateFormat=\t", "ChannelTitle=\tBiceps\tTriceps\tECG"]
    above += ["Range=\t2.000 mV\t2.000 mV\t10.00 mV", "UnitName=\tmV\tmV\tmV"]
    above += ["TopValue=\t2.000\t2.000\t10.00", "BottomValue=\t-2.000\t-2.000\t-10.00"]
    columns = [spelled(ROWS / 1000, "{:g}"), *[None] * 3]
    table = Table.of(above, columns, mixed(N, 3, scale=0.1), "\t", "\r\n", style="{:.5f}")
    table.template = table.template.replace("\r\n1.2\t", "\t#* lift 2 kg \r\n1.2\t")
    return table, ["Biceps", "Triceps", "ECG"], 1000, 0


def biopac():
    above = ["lesson.acq", "Recording on: 2024-03-01 11:05:38.634", "0.5 msec/sample", "3 channels"]
    above += ["EMG (5 - 250 Hz w/notch)", "mV", "ECG (.05 - 35 Hz)", "mV", "Clench Force", "kg"]
    above += ["min\tCH1\tCH2\tCH40\t", f"\t{N}\t{N}\t{N}\t"]
    columns = [spelled(ROWS / 2000 / 60, "{:G}"), *[None] * 3, [""] * N]
    table = Table.of(above, columns, mixed(N, 3, scale=0.1), "\t", "\r\n", style="{:.6g}")
    return table, ["CH1", "CH2", "CH40"], 2000, 0


def physionet_csv():
    above = ["'Elapsed time','MLII','V5','V1'", "'hh:mm:ss.mmm','mV','mV','mV'"]
    columns = [spelled(ROWS / 360, "'0:{:06.3f}'"), *[None] * 3]
    table = Table.of(above, columns, mixed(N, 3, scale=0.3), style="{:.3f}")
    return table, ["MLII", "V5", "V1"], 360, 0


def physionet_text():
    above = [
        "   Elapsed time\t      i\t     ii\t     v1",
        "      (seconds)\t   (mV)\t   (mV)\t   (mV)",
    ]
    columns = [spelled(ROWS / 1000, "{:15.3f}"), *[None] * 3]
    table = Table.of(above, columns, mixed(N, 3, scale=0.3), "\t  ", style="{:.3f}")
    return table, ["i", "ii", "v1"], 1000, 0


def dsi_streamer():
    eeg = ["P3", "C3", "F3", "Fz", "A1", "Fp1", "T3", "A2"]
    names = ["Time", *eeg, "Trigger", "Time_Offset", "ADC_Status", "ADC_Sequence", "Event"]
    settings = {"Mains_Frequency_(Hz)": 60, "Sample_Frequency_(Hz)": 300, "Filter_Delay_(ms)": 43.3}
    settings |= {"Sensor_Data_Units": "uV", "Headset_Name": "DSI-24", "Time": "12:11:12"}
    above = [f"# {key} =,{value}" + "," * 13 for key, value in settings.items()]
    above += ["# Channel_Number =," + ",".join(f"ch_{k}" for k in range(1, 9))]
    columns = [spelled(ROWS / 300, "{:.4f}"), *[None] * 8, [0] * N, [0] * N, [0] * N, ROWS % 256]
    table = Table.of(
        [*above, ",".join([*names, "Comments"])], [*columns, [0] * N, [""] * N], mixed(N, 8)
    )
    return table, eeg, 300, 1


def openvibe():
    eeg = ["O1", "O2", "Pz", "P3", "P4"]
    header = ",".join(["Time:512Hz", "Epoch", *eeg, "Event Id", "Event Date", "Event Duration"])
    marks = [["32775:769", "1.2:1.2", "0:0"] if k % 600 == 9 else ["", "", ""] for k in ROWS]
    columns = [spelled(ROWS / 512, "{:.10f}"), ROWS // 32, *[None] * 5, *zip(*marks, strict=True)]
    return Table.of([header], columns, mixed(N, 5), style="{:.10f}"), eeg, 512, 1


LAYOUTS = [
    *(openbci_gui, brainflow, mind_monitor, muse_lsl, emotiv_pro, gtec_unicorn, bitalino),
    *(labchart, biopac, physionet_csv, physionet_text, dsi_streamer, openvibe),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_signals_are_fitted_and_all_else_is_kept(cli, layout):
    table, names, rate, highpass = layout()
    table.save(Path("in.txt"))
    summary = cli.json("separate", "in.txt", "-o", "out", "--method", "fastica", "--no-report")
    found = [summary[key] for key in ("channels", "n_samples", "sample_rate", "highpass")]
    assert found == [names, N, rate, highpass]
    cli.json("clean", "in.txt", "--model", "out/model.npz", "--remove", 0, "-o", "cleaned.txt")
    before, after = table.signals, table.signals_in(Path("cleaned.txt"))
    assert np.diff(after, axis=0).std() < np.diff(before, axis=0).std() / 2
