"""The beamforming case of Liao and Carin: three sources, then only the one in a sector.

Run `python -m examples.beamforming [FIGURE]` in the repository's folder.
"""

import sys

import numpy as np
from matplotlib.figure import Figure, SubFigure

from bench.array_scenes import PAPER_SECTOR, PAPER_WAVEFORMS, Scene, paper_scene
from bench.beamforming import Separation, separate

SHOWN = slice(0, 500)


def draw(figure: SubFigure, scene: Scene, everything: Separation, wanted: Separation) -> None:
    figure.suptitle(f"{scene.array.n_sensors} sensors, a quarter wavelength apart")
    axes = figure.subplots(5, 1, height_ratios=[1, 1, 1, 1, 2.2])
    rows = [(everything, 0), (everything, 1), (everything, 2), (wanted, 0)]
    for axis, (found, k) in zip(axes, rows, strict=False):
        truth, estimate = scene.sources[:, k], found.signals[:, k]
        # A source's phase cannot be known: turn it onto the true waveform.
        estimate = estimate * np.exp(-1j * np.angle(np.vdot(truth, estimate)))
        axis.plot(truth[SHOWN], color="0.8", linewidth=3.5)
        axis.plot(estimate.real[SHOWN], color="C3" if found is wanted else "C0", linewidth=0.9)
        label = "with the sector" if found is wanted else "no constraint"
        title = f"{label}: {PAPER_WAVEFORMS[k]} from {found.directions[k]:.2f}°"
        axis.set_title(f"{title}, SIR {found.sir_db[k]:.0f} dB", fontsize=9, loc="left")
        axis.set_axis_off()

    degrees = np.linspace(-60, 60, 4801)
    power = scene.array.beam_pattern(wanted.components, degrees)
    beam = axes[-1]
    beam.axvspan(*PAPER_SECTOR, color="C3", alpha=0.15, label="sector")
    beam.vlines(scene.directions, -70, 3, color="0.5", linestyle=":", label="sources")
    beam.plot(degrees, 10 * np.log10(power), color="C3", linewidth=0.9, label="beam")
    beam.set(xlabel="direction (degrees)", ylabel="gain (dB)", xlim=(-60, 60), ylim=(-70, 3))
    beam.legend(loc="lower left", fontsize=8)


def main(path: str = "beamforming.png") -> None:
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    for column, n_sensors in zip(figure.subfigures(1, 2), (8, 128), strict=True):
        scene = paper_scene(n_sensors)
        everything, wanted = separate(scene, constrained=False), separate(scene, constrained=True)
        print(f"{n_sensors} sensors: all sources at {everything.directions.round(2)} degrees,")
        print(f"  the one in the sector at {wanted.directions[0]:.2f}")
        draw(column, scene, everything, wanted)
    figure.savefig(path, dpi=90)
    print(f"wrote {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
