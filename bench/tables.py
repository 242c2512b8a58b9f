"""`clean` on tables, against libraries that only read the file and write it again."""

import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import xlsxwriter
from python_calamine import CalamineWorkbook

import unbraid
from bench import datasets
from bench.files import command, flush, in_turns
from bench.harness import Table, parser
from unbraid import cli

N_CHANNELS, BLOCK_ROWS = 32, 20_000
PARTS = ("speed", "large")


def write_table(path: Path, n_blocks: int) -> Path:
    """A clock, signals of four decimals and a column of text. Returns a model's file."""
    signals = datasets.laplace(N_CHANNELS, BLOCK_ROWS) * 10
    names = [f"E{k}" for k in range(N_CHANNELS)]
    frame = pl.DataFrame(signals, names).with_columns(phase=pl.lit("eyes open"))
    with path.open("wb") as file:
        for k in range(n_blocks):
            clock = pl.DataFrame({"time": (k * BLOCK_ROWS + np.arange(BLOCK_ROWS)) / 1000})
            clock.hstack(frame).write_csv(file, include_header=k == 0, float_precision=4)
    model = path.with_suffix(".npz")
    unbraid.fit(signals, method="fastica", channel_names=names).save(model)
    return model


def save_sheet(rows: list[list[object]], path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate(rows):
            sheet.write_row(k, 0, row)


def speed(folder: Path, quick: bool) -> None:
    columns = {"file": "<5", "MB": ".0f", "library": "<22", "clean s": ".2f", "library s": ".2f"}
    table = Table(
        "tables_speed",
        f"{N_CHANNELS} signals, a clock and text; medians of the rounds",
        columns | {"ratio": ".2f"},
    )
    text, sheet = folder / "table.csv", folder / "table.xlsx"
    model = write_table(text, 1 if quick else 5)
    frame = pl.read_csv(text, n_rows=BLOCK_ROWS // (10 if quick else 4))
    save_sheet([frame.columns, *map(list, frame.rows())], sheet)
    peers: list[tuple[Path, str, Callable[[Path], object]]] = [
        (text, "pandas", lambda out: pd.read_csv(text).to_csv(out, index=False)),
        (text, "Polars", lambda out: pl.read_csv(text).write_csv(out)),
        (
            sheet,
            "calamine, XlsxWriter",
            lambda out: save_sheet(
                CalamineWorkbook.from_path(sheet)
                .get_sheet_by_index(0, load_merged_cells=False)
                .to_python(),
                out,
            ),
        ),
    ]

    def measure(path: Path, name: str, rewrite: Callable[[Path], object]) -> None:
        out = path.with_stem("out")
        arguments = ["clean", path, "--model", model, "--remove", 0, "-o", out]

        def clean() -> None:
            with redirect_stdout(StringIO()):
                if cli.run(list(map(str, arguments))):
                    raise RuntimeError(f"cannot clean {path}")

        jobs = (clean, lambda: (rewrite(out), flush(out)))
        seconds = in_turns(jobs, lambda: out.unlink(missing_ok=True), 1)
        ratio = np.median(seconds[:, 0] / seconds[:, 1])
        table.add(path.suffix[1:], path.stat().st_size / 1e6, name, *np.median(seconds, 0), ratio)

    for peer in peers:
        measure(*peer)


def large(folder: Path, quick: bool) -> None:
    columns = {"file MB": ".0f", "seconds": ".1f", "peak MB": ".0f"}
    table = Table("tables_large", "`unbraid clean` on a table with a column of text", columns)
    path, out = folder / "large.csv", folder / "cleaned.csv"
    model = write_table(path, 10 if quick else 112)
    cost = command("clean", path, "--model", model, "--remove", 0, "-o", out)
    table.add(path.stat().st_size / 1e6, *cost)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in chosen.only:
            {"speed": speed, "large": large}[part](Path(folder), chosen.quick)


if __name__ == "__main__":
    main()
