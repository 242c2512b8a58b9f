"""Text tables as people save them."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from unbraid import io
from unbraid.io import channels

VALUES = np.round(np.random.default_rng(0).laplace(size=(40, 3)) * [1, 30, 2000], 4)
NAMES = ["Fz", "µ left", "Cz"]


def rows(delimiter=",", number=str, names=NAMES):
    body = [delimiter.join(number(value) for value in row) for row in VALUES.tolist()]
    return [delimiter.join(names), *body] if names else body


def with_comma(value):
    return str(value).replace(".", ",")


def grouped_european(value):
    return f"{value:,.4f}".translate(str.maketrans(",.", ".,"))


def read(tmp_path, content, name="table.csv", **options):
    content = "\n".join(content) if isinstance(content, list) else content
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return io.read(tmp_path / name, io.ReadOptions(**options))


SPELLINGS = {
    "plain": rows(),
    "semicolons and decimal commas": rows(";", with_comma),
    "quoted decimal commas": rows(",", lambda value: f'"{with_comma(value)}"'),
    "grouped digits": rows(";", grouped_european),
    "tabs and decimal commas": rows("\t", with_comma),
    "blanks after commas": rows(", "),
    "trailing delimiter": [row + "," for row in rows()],
    "byte-order mark": "\n".join(rows()).encode("utf-8-sig"),
    "Excel's Unicode text": "\r\n".join(rows("\t")).encode("utf-16"),
    "Windows code page": "\r\n".join(rows()).encode("cp1252"),
    "CR line ends": "\r".join(rows()),
    "title": ["Session 3, left hand", "", *rows()],
    "title from a spreadsheet": ["Session 3;;", "Rate;250;", ";;", *rows(";", with_comma)],
    "empty rows": ["", *rows()[:5], "", ",,", *rows()[5:], "", ",,"],
    "numpy's header": ["# " + rows()[0], *rows()[1:]],
    "aligned": ['Fz "µ left" Cz', *rows(" ", lambda value: f"{value:14.4f}", None)],
    "aligned decimal commas": ['Fz "µ left" Cz', *rows("  ", with_comma, None)],
    "aligned names with blanks": ["Fz   µ left   Cz", *rows("  ", names=None)],
    "dashes for units": [rows()[0], "-,-,-", *rows()[1:]],
    "header repeated": [*rows()[:9], rows()[0], *rows()[9:]],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(tmp_path, spelling):
    recording = read(tmp_path, SPELLINGS[spelling])
    assert recording.channel_names == NAMES
    np.testing.assert_array_equal(recording.data[:], VALUES)


@pytest.mark.parametrize("header", [[], ["0,1,2"], ["400,450,500"]])
def test_no_sample_is_lost_or_invented_without_names(tmp_path, header):
    np.testing.assert_array_equal(read(tmp_path, header + rows(names=None)).data[:], VALUES)


@pytest.mark.parametrize("row", [2, 17, 41])
@pytest.mark.parametrize("cell", ["ca. 5", "1..2", "inf"])
def test_a_bad_cell_is_named_by_row_and_column(tmp_path, row, cell):
    lines = [line.rsplit(",", 1)[0] for line in rows()]
    lines[row - 1] = f"1.5,{cell}"
    with pytest.raises(ValueError, match=rf"row {row}, column 2 \(µ left\)"):
        read(tmp_path, lines)


@pytest.mark.parametrize("row", [0, 15, 39])
@pytest.mark.parametrize("line", ["{},,{}", "{},n/a,{}", "{}, NaN ,{}", "{},#DIV/0!,{}", "{},-,{}"])
def test_a_missing_cell_is_a_gap(tmp_path, row, line):
    lines, expected = rows(), VALUES.copy()
    lines[row + 1], expected[row, 1] = line.format(*VALUES[row, ::2]), np.nan
    np.testing.assert_array_equal(read(tmp_path, lines).data[:], expected)


def test_a_short_row_is_a_gap_and_a_long_one_is_refused(tmp_path):
    short = read(tmp_path, [*rows()[:3], "1,2", *rows()[3:]])
    np.testing.assert_array_equal(short.data[:], np.insert(VALUES, 2, np.nan, axis=0))
    with pytest.raises(ValueError, match="row 4 has 4 cells"):
        read(tmp_path, [*rows()[:3], "1,2,3,4", *rows()[3:]])


def test_two_decimal_marks_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"row 2, column 2 holds '1,5'"):
        read(tmp_path, ["a;b;c", *["0.25;1,5;2"] * 20])


def test_a_quote_that_is_never_closed_is_refused(tmp_path):
    with pytest.raises(ValueError, match="quote in row 31 is never closed"):
        read(tmp_path, [*rows()[:30], '1,2,"3', *rows()[30:]])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_comes_back_and_takes_new_values(tmp_path, spelling):
    recording = read(tmp_path, SPELLINGS[spelling])
    io.write(tmp_path / "same.csv", recording)
    assert (tmp_path / "same.csv").read_bytes() == (tmp_path / "table.csv").read_bytes()
    for name in ("new.csv", "new.tsv"):
        io.write(tmp_path / name, replace(recording, data=VALUES / 3))
        back = io.read(tmp_path / name)
        assert back.channel_names == NAMES
        np.testing.assert_array_equal(back.data[:], VALUES / 3)


@pytest.mark.parametrize("size", [61, 97, 256])
def test_pieces_may_end_anywhere(tmp_path, monkeypatch, size):
    notes = ["note", *['"a\r\n""b"", c"', "é"] * 20]
    content = "\r\n".join(f"{row},{note}" for row, note in zip(rows(), notes, strict=True))
    whole = read(tmp_path, content)
    io.write(tmp_path / "whole.csv", replace(whole, data=VALUES[::-1]))
    monkeypatch.setattr("unbraid.io.formats.table.text.BLOCK_BYTES", size)
    monkeypatch.setattr("unbraid.io.rows.IN_MEMORY_BYTES", 100)
    in_pieces = io.read(tmp_path / "table.csv")
    np.testing.assert_array_equal(in_pieces.data[:], VALUES)
    io.write(tmp_path / "pieces.csv", replace(in_pieces, data=VALUES[::-1]))
    assert (tmp_path / "pieces.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("line", "rate"),
    [
        ("Sampling frequency [kHz]: 1.5", 1500),
        ("sample_rate,250,", 250),
        ("Interval= 0.004 s", 250),
        ("2 msec/sample", 500),
        ("EEG, 512 samples/s", 512),
        ("Heart rate: 72", None),
        ("Notch 50 Hz, samples: 2000", None),
    ],
)
def test_a_rate_above_the_numbers(tmp_path, line, rate):
    assert read(tmp_path, [line, *rows()]).sample_rate == rate


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_long_table_in_any_encoding(tmp_path, encoding):
    lines = [f"{row},größer" for row in rows() + rows(names=None) * 300]
    recording = read(tmp_path, "\n".join(lines).encode(encoding))
    assert (recording.channel_names, recording.n_samples) == (NAMES, 301 * 40)


def test_a_row_of_totals_is_refused(tmp_path):
    with pytest.raises(ValueError, match="totals"):
        read(tmp_path, [*rows(), ",".join(map(str, VALUES.sum(axis=0)))])


def test_a_doubtful_decimal_mark_needs_the_option(tmp_path):
    lines = ["a\tb", *["1,234\t5", "7\t-2,500"] * 10]
    with pytest.raises(ValueError, match="--decimal"):
        read(tmp_path, lines)
    assert read(tmp_path, lines, decimal=",").data[:1].tolist() == [[1.234, 5]]
    assert read(tmp_path, lines, decimal=".").data[:1].tolist() == [[1234, 5]]


@pytest.mark.parametrize(
    ("heading", "stamps", "rate"),
    [
        ("time", np.arange(40) / 250, 250),
        ("time [-]", np.arange(40) / 250, 250),
        ("Time (ms)", np.arange(40) * 4, 250),
        ("t", np.round(np.arange(40) / 128, 3), 128),
        ("time", np.arange(40) * 4, None),
        ("", np.arange(40), None),
        ("timestamp", 1.7e9 + np.arange(40) // 8, None),
    ],
)
def test_time_and_triggers_stay_out(tmp_path, heading, stamps, rate):
    cells = zip([heading, *stamps], rows(), ["Trigger", *np.arange(40) % 2], strict=True)
    recording = read(tmp_path, [",".join(map(str, row)) for row in cells])
    assert channels.pick(recording)[0] == [1, 2, 3]
    assert recording.sample_rate == rate


def test_a_row_a_channel(tmp_path):
    lines = [",".join(map(str, [n, *row])) for n, row in zip(NAMES, VALUES.T, strict=True)]
    recording = read(tmp_path, lines)
    assert recording.channel_names == NAMES
    np.testing.assert_array_equal(recording.data[:], VALUES)
    io.write(tmp_path / "out.csv", replace(recording, data=VALUES * [1, 2, 1], changed=[1]))
    written = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()
    assert written[::2] == lines[::2]
    np.testing.assert_array_equal(np.array(written[1].split(",")[1:], float), 2 * VALUES[:, 1])


def test_the_row_numbers_of_pandas_are_no_samples(tmp_path):
    recording = read(tmp_path, pd.DataFrame(VALUES.T).to_csv())
    np.testing.assert_array_equal(recording.data[:], VALUES)


def test_one_column_with_decimal_commas(tmp_path):
    recording = read(tmp_path, ["Fz", *map(with_comma, VALUES[:, 0])])
    np.testing.assert_array_equal(recording.data[:], VALUES[:, :1])


def test_a_written_table_keeps_its_dialect_and_text(tmp_path):
    labels = ["phase", *["rest", "task; hard"] * 20]
    lines = [f'"{label}";{row}' for label, row in zip(labels, rows(";", with_comma), strict=True)]
    io.write(tmp_path / "out.csv", read(tmp_path, lines))
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file, delimiter=";")) == list(csv.reader(lines, delimiter=";"))


def test_nanosecond_stamps_and_text_stay_on_their_rows(tmp_path):
    stamps = ["time", *(1_700_000_000_000_000_001 + 4_000_003 * np.arange(40))]
    labels = ["phase", *(f"step {k}" for k in range(40))]
    lines = [",".join(map(str, row)) for row in zip(stamps, rows(), labels, strict=True)]
    lines.insert(9, lines[0])
    io.write(tmp_path / "out.csv", read(tmp_path, lines))
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines() == lines


def test_names_do_not_become_formulas(tmp_path):
    names = ["=1+1", "@sum", "-x"]
    io.write(tmp_path / "out.csv", io.Recording(VALUES, [io.Channel(name) for name in names]))
    assert (tmp_path / "out.csv").read_text().startswith("'=1+1,'@sum,'-x\n")
    assert io.read(tmp_path / "out.csv").channel_names == names


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"a,b\n", "no column of numbers"), (bytes(range(256)) * 9, "binary")],
)
def test_what_is_no_table_is_refused(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


def test_the_foetal_ecg_as_it_is(data_dir):
    path = data_dir / "ecg/foetal_ecg.dat"
    recording = io.read(path)
    assert channels.pick(recording)[0] == list(range(1, 9))
    np.testing.assert_array_equal(recording.data[:], np.loadtxt(path.read_text().splitlines()))


def test_points_that_may_group_thousands_need_the_option(tmp_path):
    lines = ["a\tb", *["1.234\t5", "7\t-2.500"] * 10]
    with pytest.raises(ValueError, match="--decimal"):
        read(tmp_path, lines)
    assert read(tmp_path, lines, decimal=",").data[:2].tolist() == [[1234, 5], [7, -2500]]
    fixed = read(tmp_path, ["a\tb", *["1.234\t5", "7.000\t-2"] * 10])
    assert fixed.data[:1].tolist() == [[1.234, 5]]


@pytest.mark.parametrize("date", ["2024-03-01", "2024-03", "2024-03-01T12:00:00", "01/03/2024"])
def test_a_column_of_dates_is_text(tmp_path, date):
    header, *body = rows()
    recording = read(tmp_path, [f"day,{header}", *(f"{date},{row}" for row in body)])
    assert recording.channel_names == NAMES
    np.testing.assert_array_equal(recording.data[:], VALUES)
