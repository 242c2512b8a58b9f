"""SigMF, against its schema."""

import hashlib
import json
import tarfile

import numpy as np
import pytest
import sigmf
from recordings import X, scale_channel

from unbraid import io

pytestmark = pytest.mark.usefixtures("short_blocks")
LEVELS = (X[:, :2, None] * [9000, -4000]).astype("<i2")
VALUES = LEVELS @ [1, 1j] / 32768


def save(path, content, general=(), captures=(), annotations=()):
    def core(fields):
        return {f"core:{name}": value for name, value in dict(fields).items()}

    fields = {"datatype": "ci16_le", "num_channels": 2, "sample_rate": 1000, "version": "1.2.0"}
    fields |= {"sha512": hashlib.sha512(content).hexdigest(), **dict(general)}
    meta = {"captures": [*map(core, captures)], "annotations": [*map(core, annotations)]}
    path.write_text(json.dumps({"global": core(fields), **meta}, indent=3))
    path.with_name(fields.get("dataset", f"{path.stem}.sigmf-data")).write_bytes(content)
    return path


@pytest.mark.parametrize("datatype", ["ci16_le", "cu8", "ri32_be", "cf32_le", "rf64_be"])
def test_each_type_is_read_and_edited_as_the_library_reads_it(tmp_path, datatype):
    number = sigmf.sigmffile.dtype_info(datatype)["component_dtype"]
    levels = (X[:, :2, None] * [100, -40] + 128 * (number.kind == "u")).astype(number)
    source = save(tmp_path / "x.sigmf-meta", levels.tobytes(), {"datatype": datatype})
    values = sigmf.fromfile(source)[:]
    np.testing.assert_array_equal(io.read(source).data[:], values)
    scale_channel(source, tmp_path / "y.sigmf-meta", 2)
    np.testing.assert_array_equal(sigmf.fromfile(tmp_path / "y.sigmf-meta")[:], values * [1, 2])


def test_headers_offset_and_annotations_without_a_count(tmp_path):
    content = b"HEAD" + LEVELS[:400].tobytes() + b"LATER" + LEVELS[400:].tobytes() + b"END"
    source = save(
        tmp_path / "x.sigmf-meta",
        content,
        {"offset": 5000, "trailing_bytes": 3, "dataset": "x.bin"},
        [{"sample_start": 5000, "header_bytes": 4}, {"sample_start": 5400, "header_bytes": 5}],
        [{"sample_start": 5300, "label": "bad"}, {"sample_start": 5900, "sample_count": 7}],
    )
    opened = io.read(source)
    np.testing.assert_array_equal(opened.data[:], VALUES)
    assert opened.events == [io.Event(300, 100, "bad"), io.Event(900, 7, "")]
    scale_channel(source, tmp_path / "y.sigmf-meta", -1)
    np.testing.assert_array_equal(io.read(tmp_path / "y.sigmf-meta").data[:], VALUES * [1, -1])
    scale_channel(tmp_path / "y.sigmf-meta", tmp_path / "z.sigmf-meta", -1)
    assert (tmp_path / "z.bin").read_bytes() == content
    assert (tmp_path / "z.sigmf-meta").read_text() == source.read_text().replace("x.bin", "z.bin")
    with pytest.raises(ValueError, match="would clip"):
        scale_channel(source, tmp_path / "loud.sigmf-meta", 100)


@pytest.mark.parametrize(
    ("field", "first", "unbroken", "broken"),
    [
        ("global_index", 70, 470, 471),
        ("frequency", 9e8, 9e8, 9.1e8),
        (
            "datetime",
            "2024-01-01T00:00:00.000Z",
            "2024-01-01T00:00:00.4Z",
            "2024-01-01T00:00:00.45Z",
        ),
    ],
)
def test_a_gap_between_captures_is_a_break(tmp_path, field, first, unbroken, broken):
    for second, breaks in ((unbroken, []), (broken, [400])):
        captures = [{"sample_start": 0, field: first}, {"sample_start": 400, field: second}]
        source = save(tmp_path / "x.sigmf-meta", LEVELS.tobytes(), captures=captures)
        assert io.read(source).breaks == breaks


@pytest.mark.parametrize("width", [1, 2])
def test_every_recording_of_an_archive_is_read_and_edited(tmp_path, width):
    parts = np.split(LEVELS, 2, axis=2 - width)
    with tarfile.open(tmp_path / "x.sigmf", "w") as archive:
        for name, part in zip("ab", parts, strict=True):
            save(tmp_path / f"{name}.sigmf-meta", part.tobytes(), {"num_channels": width})
            for ending in ("data", "meta"):
                archive.add(tmp_path / f"{name}.sigmf-{ending}", f"{name}/{name}.sigmf-{ending}")
    np.testing.assert_array_equal(io.read(tmp_path / "x.sigmf").data[:], VALUES)
    assert io.read(tmp_path / "x.sigmf", io.ReadOptions(variable="b")).data.shape[1] == width
    scale_channel(tmp_path / "x.sigmf", tmp_path / "y.sigmf", -1)
    np.testing.assert_array_equal(io.read(tmp_path / "y.sigmf").data[:], VALUES * [1, -1])


def test_damage_is_refused(tmp_path):
    source = save(tmp_path / "x.sigmf-meta", LEVELS.tobytes())
    for content in (LEVELS.tobytes()[:-3], LEVELS[::-1].tobytes()):
        (tmp_path / "x.sigmf-data").write_bytes(content)
        with pytest.raises(ValueError, match="truncated"):
            io.read(source)
