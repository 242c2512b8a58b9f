"""GDF, WFDB and XDF, on files laid out as their specifications say."""

import struct

import numpy as np
import pytest
import wfdb
from recordings import X

from unbraid import io
from unbraid.io import channels

pytestmark = pytest.mark.usefixtures("short_blocks")
LEVELS = np.rint(X * 2000).astype("<i2")


def gdf_bytes(units):
    """Version 1.25: ten records of a second, and two events."""

    def each(code, value):
        return struct.pack(f"<3{code}", *[value] * 3)

    header = b"GDF 1.25" + b"X X".ljust(80) + b" " * 80 + b"2020010109000000"
    header += struct.pack("<q44xq3I", 1024, 10, 1, 1, 3)
    header += b"".join(name.ljust(16) for name in (b"C3", b"Cz", b"C4")) + b" " * 240
    header += b"".join(unit.ljust(8) for unit in units)
    header += each("d", -1000) + each("d", 1000) + each("q", -2000) + each("q", 2000)
    header += b" " * 240 + each("i", 100) + each("i", 3) + bytes(96)
    events = b"\1\x64\0\0" + struct.pack("<3I2H", 2, 101, 501, 769, 32766)
    return header + LEVELS.reshape(10, 100, 3).transpose(0, 2, 1).tobytes() + events


def test_gdf(tmp_path):
    (tmp_path / "x.gdf").write_bytes(gdf_bytes([b"uV", b"mV", b"mmHg"]))
    opened = io.read(tmp_path / "x.gdf")
    np.testing.assert_allclose(opened.data[:], LEVELS * [0.5e-6, 0.5e-3, 0.5], atol=1e-12)
    assert (opened.sample_rate, opened.events[0].text, opened.breaks) == (100, "769", [500])
    assert channels.pick(opened)[0] == [0, 1]
    (tmp_path / "x.gdf").write_bytes(gdf_bytes([b"uV"] * 3)[:5000])
    with pytest.raises(ValueError, match="truncated"):
        io.read(tmp_path / "x.gdf")


@pytest.mark.parametrize("number", ["16", "212"])
def test_wfdb(tmp_path, number):
    levels = LEVELS.copy()
    levels[7, 1] = {"16": -32768, "212": -2048}[number]
    fields = {"fmt": [number] * 3, "adc_gain": [200] * 3, "baseline": [10] * 3}
    wfdb.wrsamp(
        "x", 360, ["mV"] * 3, ["I", "II", "V1"], d_signal=levels, write_dir=tmp_path, **fields
    )
    wfdb.wrann("x", "atr", np.array([40]), ["N"], write_dir=tmp_path)
    expected = (LEVELS - 10) / 200
    expected[7, 1] = np.nan
    for name in ("x.hea", "x.dat"):
        opened = io.read(tmp_path / name)
        np.testing.assert_allclose(opened.data[3:778], expected[3:778])
        assert (opened.sample_rate, opened.events) == (360, [io.Event(40, 0, "N")])
        assert (channels.pick(opened)[0], opened.channels[0].unit) == ([0, 1, 2], "mV")
    (tmp_path / "x.dat").write_bytes((tmp_path / "x.dat").read_bytes()[:3000])
    with pytest.raises(ValueError, match="truncated"):
        io.read(tmp_path / "x.hea")
    (tmp_path / "x.dat").unlink()
    with pytest.raises(ValueError, match=r"x\.dat, is missing"):
        io.read(tmp_path / "x.hea")


def test_wfdb_with_two_rates_in_a_frame(tmp_path):
    frames = np.column_stack(
        [LEVELS[:, 0].reshape(-1, 2), LEVELS[::2, 2], LEVELS[:, 1].reshape(-1, 2)]
    )
    frames.tofile(tmp_path / "x.dat")
    lines = [f"x.dat 16{n} 1/uV 16 0 0 0 0 {k}\n" for n, k in (("x2", "a"), ("", "b"), ("x2", "c"))]
    (tmp_path / "x.hea").write_text("x 3 50 500\n" + "".join(lines))
    opened = io.read(tmp_path / "x.hea")
    np.testing.assert_array_equal(opened.data[3:778], LEVELS[3:778, :2])
    assert (opened.sample_rate, opened.channel_names) == (100, ["a", "c"])


def xdf_stream(number, name, kind, times, values, description=""):
    def chunk(tag, body):
        return b"\4" + struct.pack("<IHI", len(body) + 6, tag, number) + body

    is_text = isinstance(values[0], str)
    header = (
        f"<info><name>{name}</name><type>{kind}</type>"
        f"<channel_count>{1 if is_text else values.shape[1]}</channel_count>"
        f"<nominal_srate>{0 if is_text else 100}</nominal_srate>"
        f"<channel_format>{'string' if is_text else 'double64'}</channel_format>"
        f"<desc>{description}</desc></info>"
    )
    samples = b"".join(
        struct.pack("<Bd", 8, time) + (bytes([1, len(v)]) + v.encode() if is_text else v.tobytes())
        for time, v in zip(times, values, strict=True)
    )
    return chunk(2, header.encode()) + chunk(3, struct.pack("<BI", 4, len(times)) + samples)


def test_xdf(tmp_path):
    times = 50 + np.arange(1000) / 100 + 60 * (np.arange(1000) >= 600)
    entry = "<channel><label>{}</label><unit>microvolts</unit><type>{}</type></channel>"
    listed = "".join(entry.format(*c) for c in (("Fz", "EEG"), ("Cz", "EEG"), ("Eye", "EOG")))
    content = b"XDF:" + xdf_stream(1, "Cues", "Markers", [51, 117], ["go", "stop"])
    content += xdf_stream(2, "Motion", "Mocap", times, -X)
    content += xdf_stream(3, "Cap", "EEG", times, X, f"<channels>{listed}</channels>")
    (tmp_path / "x.xdf").write_bytes(content)
    opened = io.read(tmp_path / "x.xdf")
    np.testing.assert_array_equal(opened.data[:], X)
    assert (opened.sample_rate, opened.breaks, channels.pick(opened)[0]) == (100, [600], [0, 1])
    assert {e.text: round(e.start) for e in opened.events if not e.marks_break} == {
        "go": 100,
        "stop": 700,
    }
    assert "Motion" in opened.notes[0]
    io.write(tmp_path / "x.fif", opened)
    np.testing.assert_allclose(io.read(tmp_path / "x.fif").data[:], X * 1e-6)
    other = io.read(tmp_path / "x.xdf", io.ReadOptions(variable="Motion"))
    np.testing.assert_array_equal(other.data[:], -X)

    (tmp_path / "x.xdf").write_bytes(content + xdf_stream(4, "Second", "EEG", times, X))
    with pytest.raises(ValueError, match="--variable"):
        io.read(tmp_path / "x.xdf")
    (tmp_path / "x.xdf").write_bytes(content[:-5000])
    with pytest.raises(ValueError, match="truncated"):
        io.read(tmp_path / "x.xdf")
