"""One table and one page for a study, in which unusual subjects stand out."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io.formats.table.writer import as_text
from unbraid.report._page import environment

UNUSUAL_DEVIATIONS = 3.5
"""From the median, in standard deviations as the median absolute deviation gives them."""
DEVIATIONS_PER_MAD = 1.4826


@dataclass(frozen=True)
class Measure:
    key: str
    heading: str
    form: str
    least_deviation: float
    """Most subjects may agree exactly, and a small difference from them is still no finding."""


MEASURES = (
    Measure("n_components", "components", ".0f", 1),
    Measure("n_bad_channels", "bad channels", ".0f", 0.5),
    Measure("left_out_share", "time left out", ".1%", 0.02),
    Measure("n_removed", "removed", ".0f", 1),
    Measure("removed_variance_share", "variance removed", ".0%", 0.05),
)


@dataclass(frozen=True)
class Outcome:
    """What became of one session."""

    name: str
    status: str
    cause: str = ""
    values: Mapping[str, float] = field(default_factory=dict)
    removed: str = ""
    bad_channels: Sequence[str] = ()
    converged: bool = True
    report: str | None = None

    @classmethod
    def of(cls, name: str, status: str, record: Mapping[str, Any], report: str | None) -> Outcome:
        left_out = sum(each["stop"] - each["start"] for each in record["stretches_left_out"])
        values = {
            "n_components": record["n_components"],
            "n_bad_channels": len(record["bad_channels"]),
            "left_out_share": left_out / record["n_samples"],
            "n_removed": len(record["removed"]),
            "removed_variance_share": record["removed_variance_share"],
        }
        kinds = Counter(e["label"] for e in record["labels"] if e["component"] in record["removed"])
        removed = ", ".join(f"{n} {kind}" for kind, n in kinds.most_common())
        bad = record["bad_channels"]
        return cls(name, status, "", values, removed, bad, record["converged"], report)


@dataclass(frozen=True)
class Line:
    outcome: Outcome
    unusual: Mapping[str, str]
    """By the measure's key: "high" or "low", against the other sessions."""

    @property
    def remark(self) -> str:
        found = [f"{m.heading}: {self.unusual[m.key]}" for m in MEASURES if m.key in self.unusual]
        found += [] if self.outcome.converged else ["did not converge"]
        return self.outcome.cause or (f"unusual ({'; '.join(found)})" if found else "")

    def to_dict(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            "session": outcome.name,
            "status": outcome.status,
            **{measure.key: outcome.values.get(measure.key) for measure in MEASURES},
            "removed": outcome.removed,
            "bad_channels": ", ".join(outcome.bad_channels),
            "remark": self.remark,
        }


def lines(outcomes: Sequence[Outcome]) -> list[Line]:
    unusual: list[dict[str, str]] = [{} for _ in outcomes]
    cleaned = [k for k, outcome in enumerate(outcomes) if outcome.values]
    for measure in MEASURES if len(cleaned) > 2 else ():
        values = np.array([outcomes[k].values[measure.key] for k in cleaned])
        offsets = values - np.median(values)
        deviation = max(DEVIATIONS_PER_MAD * np.median(abs(offsets)), measure.least_deviation)
        for k, offset in zip(cleaned, offsets, strict=True):
            if abs(offset) > UNUSUAL_DEVIATIONS * deviation:
                unusual[k][measure.key] = "high" if offset > 0 else "low"
    return [Line(*pair) for pair in zip(outcomes, unusual, strict=True)]


def cells(study: Sequence[Line]) -> list[list[str]]:
    """The headings, then a row of text for each session."""
    rows = [["session", "status", *(measure.heading for measure in MEASURES), "remark"]]
    for line in study:
        values = line.outcome.values
        figures = [format(values[m.key], m.form) if values else "" for m in MEASURES]
        rows.append([line.outcome.name, line.outcome.status, *figures, line.remark])
    return rows


def write_table(path: Path, study: Sequence[Line]) -> None:
    rows = [line.to_dict() for line in study]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, "excel-tab", lineterminator="\n")
        writer.writerow(rows[0])
        writer.writerows(map(_cell, row.values()) for row in rows)


def write_page(path: Path, title: str, study: Sequence[Line]) -> None:
    peaks = {m.key: max(line.outcome.values.get(m.key, 0) for line in study) for m in MEASURES}
    template = environment().get_template("study.html")
    page = template.render(title=title, study=study, measures=MEASURES, peaks=peaks)
    path.write_text(page, encoding="utf-8", errors="replace")


def _cell(value: Any) -> str:
    if value is None or value == "":
        return "n/a"
    return as_text(value) if isinstance(value, str) else f"{value:.4g}"
