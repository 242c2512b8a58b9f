"""Spreadsheets. openpyxl writes them and reads the copies, and unbraid does not use it."""

from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from made_tables import mixed

from unbraid import io

SIGNALS = np.round(mixed(1500, 3), 2)
NAMES = ["Fz", "Cz", "Pz"]


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "about"
    book.active.append(["mean of Fz", "=AVERAGE(data!C4:C1503)"])
    sheet = book.create_sheet("data")
    for row in (["Session 3"], [], [None, "Time (s)", *NAMES, "note"]):
        sheet.append(row)
    for k, row in enumerate(SIGNALS.tolist()):
        sheet.append([None, k / 250, *row, "007" if k % 2 else "two\nlines"])
    sheet["C4"].number_format = "0.0"
    return book


def cells(path):
    book = openpyxl.load_workbook(path)
    return [[(c.value, c.number_format) for c in row] for s in book for row in s.iter_rows()]


def doubled(path):
    recording = io.read(path)
    return replace(recording, data=recording.data[:] * [1, 2, 2, 2], changed=[1, 2, 3])


def test_a_sheet_is_separated_and_cleaned_into_a_copy(cli):
    workbook().save("in.xlsx")
    summary = cli.json("separate", "in.xlsx", "-o", "out", "--method", "fastica", "--no-report")
    assert [summary[k] for k in ("channels", "n_samples", "sample_rate")] == [NAMES, 1500, 250]
    cli.json("clean", "in.xlsx", "--model", "out/model.npz", "--remove", 0, "-o", "c.xlsx")
    before, after = cells("in.xlsx"), cells("c.xlsx")
    assert np.std([[value for value, _ in row[2:5]] for row in after[4:]]) < SIGNALS.std() / 2
    for rows in (before, after):
        for row in rows[4:]:
            row[2:5] = [style for _, style in row[2:5]]
    assert before == after
    with ZipFile("in.xlsx") as source, ZipFile("c.xlsx") as copy:
        assert source.namelist() == copy.namelist()
        differing = [name for name in source.namelist() if source.read(name) != copy.read(name)]
    assert differing == ["xl/worksheets/sheet2.xml"]


def test_values_are_exact_and_gaps_stay(tmp_path):
    book = workbook()
    book["data"]["D10"], book["data"]["E20"] = None, "n/a"
    book.calculation.fullCalcOnLoad = None
    book.save(tmp_path / "in.xlsx")
    io.write(tmp_path / "out.xlsx", doubled(tmp_path / "in.xlsx"))
    copy = openpyxl.load_workbook(tmp_path / "out.xlsx")
    expected = (2 * SIGNALS).tolist()
    expected[6][1], expected[16][2] = None, "n/a"
    assert [[cell.value for cell in row] for row in copy["data"]["C4:E1503"]] == expected
    with ZipFile(tmp_path / "out.xlsx") as archive:
        assert b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")


def test_numbers_typed_as_text_with_a_comma_stand_beside_real_ones(tmp_path):
    book = workbook()
    for cell in book["data"]["D"][3:]:
        cell.value = str(cell.value).replace(".", ",")
    book.save(tmp_path / "in.xlsx")
    np.testing.assert_array_equal(io.read(tmp_path / "in.xlsx").data[:][:, 1:], SIGNALS)


def test_a_sheet_written_as_text_keeps_its_other_cells(tmp_path):
    workbook().save(tmp_path / "in.xlsx")
    io.write(tmp_path / "out.csv", doubled(tmp_path / "in.xlsx"))
    np.testing.assert_allclose(io.read(tmp_path / "out.csv").data[:][:, 1:], 2 * SIGNALS)
    assert (tmp_path / "out.csv").read_text().count(",007\n") == 750


def test_a_formula_is_not_replaced(tmp_path):
    workbook().save(tmp_path / "plain.xlsx")
    with ZipFile(tmp_path / "plain.xlsx") as source, ZipFile(tmp_path / "in.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'"D9" t="n">', b'"D9"><f>C9*2</f>'))
    with pytest.raises(ValueError, match=r"row 9, column 4 .* is a formula"):
        io.write(tmp_path / "out.xlsx", doubled(tmp_path / "in.xlsx"))
    assert not (tmp_path / "out.xlsx").exists()


def test_two_sheets_of_data_need_a_name(cli):
    book = workbook()
    book.copy_worksheet(book["data"]).title = "second"
    book["second"]["C4"] = 77
    book.save("in.xlsx")
    assert "(data, second); name one with --variable" in cli.error("separate", "in.xlsx", "-o", "o")
    assert io.read("in.xlsx", io.ReadOptions(variable="second")).data[:1][0, 1] == 77
    Path("cut.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:9000])
    assert "damaged or truncated" in cli.error("separate", "cut.xlsx", "-o", "o")
