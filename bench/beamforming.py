"""Liao and Carin's beamforming example, and how reliably a sector picks its source."""

from typing import NamedTuple

import numpy as np

import unbraid
from bench import array_scenes as scenes
from bench.datasets import Array
from bench.harness import Table, parser
from unbraid.constraints import Sector

# Read from the caption of their Figure 1, which lists the three as 20, 30 and 30.
PUBLISHED = {"jade-ae": "20, 30, 30", "jade-ae, sector": "-10"}


class Separation(NamedTuple):
    """Components in the order of their directions."""

    directions: Array
    signals: Array
    components: Array
    sir_db: list[float]


def separate(scene: scenes.Scene, *, constrained: bool) -> Separation:
    """All three sources, or only the one in the paper's sector."""
    constraints = [Sector(scene.array, *scenes.PAPER_SECTOR)] if constrained else None
    model = unbraid.fit(scene.X, method="jade-ae", n_components=3, constraints=constraints)
    directions = scene.array.directions(model.mixing_)
    order = np.argsort(directions)
    components = model.components_[order]
    sir_db = [scenes.sir_db(row, scene.mixing, source) for source, row in enumerate(components)]
    return Separation(directions[order], model.transform(scene.X)[:, order], components, sir_db)


def reproduce() -> None:
    table = Table(
        "beamforming",
        "Liao and Carin's Figure 1: sources at -10, 20 and 30 degrees",
        {"method": "<16", "sensors": "d", "published": "<12", "ours": "<22", "least SIR dB": ".1f"},
    )
    for n_sensors in (8, 128):
        scene = scenes.paper_scene(n_sensors)
        for constrained, (method, published) in enumerate(PUBLISHED.items()):
            found = separate(scene, constrained=bool(constrained))
            ours = ", ".join(f"{degrees:.2f}" for degrees in found.directions)
            table.add(method, n_sensors, published, ours, min(found.sir_db))


def sector_reliability(n_scenes: int) -> None:
    results = []
    for seed in range(n_scenes):
        scene, sector = scenes.random_sector_scene(seed)
        model = unbraid.fit(scene.X, constraints=[Sector(scene.array, *sector)])
        error = abs(scene.array.directions(model.mixing_)[0] - scene.directions[0])
        results.append((scenes.sir_db(model.components_[0], scene.mixing), error))
    sir_db, errors = np.transpose(results)
    Table(
        "sector",
        "One source from a sector, over random scenes",
        {"scenes": "d", "least SIR dB": ".1f", "median SIR dB": ".1f", "worst degrees": ".2f"},
    ).add(n_scenes, sir_db.min(), np.median(sir_db), errors.max())


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    reproduce()
    sector_reliability(200 if quick else 2000)


if __name__ == "__main__":
    main()
