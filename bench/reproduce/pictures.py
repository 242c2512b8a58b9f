"""The NLExp paper's two figures, drawn from our results."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bench.reproduce.nlexp_paper import METHODS, Sweep


def draw(sweep: Sweep, by_length: list[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplot_mosaic([["statistic", "lengths"], ["msir", "lengths"]])

    axes["statistic"].semilogy(sweep.degrees, sweep.statistic)
    axes["statistic"].axhline(sweep.critical_value, color="grey", ls="--", label="5 % level")
    axes["statistic"].set(title="Figure 1: the test along the rotations", ylabel="statistic")
    axes["statistic"].legend()
    axes["msir"].plot(sweep.degrees, sweep.msir_db)
    axes["msir"].set(xlabel="rotation, degrees", ylabel="MSIR, dB")

    lengths = [row["samples"] for row in by_length]
    # On these i.i.d. sources `temporal` lies on `adaptive`.
    for method in list(METHODS)[:-1]:
        axes["lengths"].plot(lengths, [row[method] for row in by_length], "o-", label=method)
    axes["lengths"].set(
        title="Figure 2: Rayleigh with Laplace", xlabel="samples", ylabel="mean MSIR, dB"
    )
    axes["lengths"].legend()
    figure.savefig(path, dpi=90)
