"""Tables whose signal cells are known, so that a copy can be checked without any parser."""

import re
from dataclasses import dataclass

import numpy as np

SIGNAL = "\x01"
"""Stands for a signal's cell in a table's template."""
CELL = {".": re.compile(r"-?\d+(\.\d+)?([eE][-+]\d+)?"), ",": re.compile(r"-?\d+(,\d+)?")}


def mixed(n_samples, n_channels, seed=0, scale=10.0):
    """Laplace sources, the first of them much the strongest, on correlated channels."""
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(n_samples, n_channels))
    mixing = np.eye(n_channels) + 0.3 * rng.normal(size=(n_channels, n_channels))
    mixing[0] = 2 + rng.random(n_channels)
    return sources @ mixing * scale / 4


def unfiltered(n_samples, n_channels, seed=0):
    """The same with electrodes' offsets and drifts, in microvolts."""
    rng = np.random.default_rng(seed)
    drifts = np.sin(np.linspace(0, 3, n_samples)[:, None] * rng.uniform(1, 2, n_channels))
    offsets = rng.uniform(5000, 40000, n_channels) * rng.choice([-1, 1], n_channels)
    return mixed(n_samples, n_channels, seed) + 300 * drifts + offsets


def spelled(values, style="{}"):
    return [style.format(value) for value in np.asarray(values).tolist()]


def held(n_samples, every, seed=0, size=0.05):
    """A slower sensor's readings, each repeated."""
    readings = np.random.default_rng(seed).normal(0.4, size, n_samples // every + 1)
    return np.repeat(readings, every)[:n_samples]


@dataclass
class Table:
    template: str
    signals: np.ndarray
    style: str = "{:.2f}"
    decimal: str = "."
    encoding: str = "utf-8"

    @classmethod
    def of(cls, above, columns, signals, delimiter=",", end="\n", **form):
        """`columns` has the cells of each column of bookkeeping, and None for each signal."""
        cells = [[SIGNAL] * len(signals) if column is None else column for column in columns]
        lines = [*above, *(delimiter.join(map(str, row)) for row in zip(*cells, strict=True))]
        return cls(end.join(lines) + end, signals, **form)

    def save(self, path):
        numbers = spelled(self.signals.ravel(), self.style)
        cells = [*(number.replace(".", self.decimal) for number in numbers), ""]
        parts = zip(self.template.split(SIGNAL), cells, strict=True)
        path.write_bytes("".join(part + cell for part, cell in parts).encode(self.encoding))
        return path

    def signals_in(self, path):
        """The signals of a copy, all of whose other bytes must be the table's."""
        text, position, numbers = path.read_bytes().decode(self.encoding), 0, []
        *parts, last = self.template.split(SIGNAL)
        for part in parts:
            assert text.startswith(part, position), (part, text[position : position + 200])
            cell = CELL[self.decimal].match(text, position + len(part))
            numbers.append(float(cell[0].replace(",", ".")))
            position = cell.end()
        assert text[position:] == last
        return np.reshape(numbers, self.signals.shape)
