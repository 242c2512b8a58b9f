"""Figure 1, Figure 2 and Table 1 of the NLExp-ICA paper, with unbraid's own methods."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import chi2

import unbraid
from bench.datasets import Array, mix, named_sources, speech4
from bench.harness import Table
from bench.temporal import SPEECH_LENGTHS, separation
from bench.time_series import nearly_gaussian_pair
from unbraid.metrics import msir

# The paper's four, then two that it does not have.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "InfoMax": ("infomax", {}),
    "FastICA": ("fastica", {"fun": "cube"}),
    "JADE": ("jade", {}),
    "NLExp": ("nlexp", {}),
    "adaptive": ("adaptive", {}),
    "temporal": ("temporal", {}),
}
DATA_SET_1 = ["rayleigh", "laplace"]

# The published Table 1: mean MSIR in dB by length, in the order of METHODS.
SPEECH4 = {
    500: (20.66, 31.26, 31.37, 34.85),
    1000: (30.29, 32.53, 35.08, 36.52),
    2000: (19.44, 24.09, 21.19, 28.49),
    3000: (29.38, 32.44, 26.23, 38.81),
    4000: (31.46, 34.01, 30.58, 33.38),
    5000: (30.97, 31.92, 31.58, 33.47),
}
SERGIO7 = {
    250: (19.47, 20.95, 18.98, 30.08),
    500: (28.11, 36.49, 39.04, 44.83),
    1000: (33.26, 36.28, 40.36, 50.15),
    1500: (34.54, 29.71, 31.65, 39.22),
    2000: (35.05, 31.88, 35.22, 38.51),
}
GNBAND = {2000: (13.12, 5.32, 5.43, 18.56)}


class Sweep(NamedTuple):
    """The test's statistic and the separation, along the rotations of whitened data."""

    degrees: Array
    statistic: Array
    msir_db: Array
    critical_value: float


def mean_separations(runs: Sequence[Array]) -> list[float]:
    """Each method's mean MSIR, with a new mixing matrix for each entry of `runs`."""
    return [
        float(np.mean([separation(s, name, k, method_params=given) for k, s in enumerate(runs)]))
        for name, given in METHODS.values()
    ]


def figure_1(n_samples: int = 5000) -> Sweep:
    x, mixing, _ = mix(named_sources(DATA_SET_1, n_samples))
    values, vectors = np.linalg.eigh(np.cov(x.T))
    whitening = (vectors / np.sqrt(values)).T
    degrees = np.arange(0, 90, 0.5)
    cosines, sines = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    unmixings = np.moveaxis([[cosines, sines], [-sines, cosines]], 2, 0) @ whitening
    tests = [unbraid.independence_test(x @ w.T, level="plain") for w in unmixings]
    sweep = Sweep(
        degrees,
        np.array([test.statistic for test in tests]),
        np.array([msir(w @ mixing) for w in unmixings]),
        chi2.isf(0.05, tests[0].dof),
    )

    columns = {"rotation": "<18", "degrees": ".1f", "MSIR, dB": ".1f", "statistic": ".1f"}
    title = f"Figure 1: the test along the rotations; its 5 % level is {sweep.critical_value:.1f}"
    table = Table("reproduce-figure-1", title, columns)
    places = {
        "highest MSIR": sweep.msir_db.argmax(),
        "lowest statistic": sweep.statistic.argmin(),
        "lowest MSIR": sweep.msir_db.argmin(),
    }
    for name, k in places.items():
        table.add(name, degrees[k], sweep.msir_db[k], sweep.statistic[k])
    return sweep


def _by_length(name: str, title: str, runs: dict[int, list[Array]]) -> Table:
    table = Table(name, title, {"samples": "d"} | dict.fromkeys(METHODS, ".1f"))
    for n_samples, sources in runs.items():
        table.add(n_samples, *mean_separations(sources))
    return table


def figure_2(n_runs: int) -> list[dict[str, Any]]:
    runs = {
        n: [named_sources(DATA_SET_1, n, seed) for seed in range(n_runs)] for n in SPEECH_LENGTHS
    }
    title = f"Figure 2: Rayleigh with Laplace, mean MSIR in dB of {n_runs} draws"
    return _by_length("reproduce-figure-2", title, runs).rows


def table_1(n_runs: int) -> None:
    speech = speech4()[:, :2]
    skewed = ["exponential", "skewed-two-touching"]
    data_sets = {
        "Speech4": (SPEECH4, lambda n, _: speech[:n]),
        "stand-in for Sergio7": (SERGIO7, lambda n, seed: named_sources(skewed, n, seed)),
        "stand-in for Gnband": (GNBAND, nearly_gaussian_pair),
    }
    columns = {"data": "<20", "samples": "d"} | dict.fromkeys(METHODS, "<11")
    title = f"Table 1: mean MSIR in dB of {n_runs} mixing matrices, and (published)"
    table = Table("reproduce-table-1", title, columns)
    for name, (published, draw) in data_sets.items():
        for n_samples, theirs in published.items():
            ours = mean_separations([draw(n_samples, seed) for seed in range(n_runs)])
            cells = [f"{value:.1f}" for value in ours]
            for k, value in enumerate(theirs):
                cells[k] += f" ({value:.1f})"
            table.add(name, n_samples, *cells)


def random_windows(n_runs: int) -> None:
    """The paper does not say which samples it took, so these average over the choice."""
    speech, rng = speech4()[:, :2], np.random.default_rng(0)
    runs = {
        n: [speech[start : start + n] for start in rng.integers(len(speech) - n + 1, size=n_runs)]
        for n in SPEECH_LENGTHS[:-1]
    }
    _by_length("reproduce-windows", f"Speech4, mean MSIR in dB of {n_runs} random windows", runs)
