"""Draws the README's picture: four mixed signals, and what unbraid makes of them.

Run as `python examples/readme_picture.py docs/images/separation.png`.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import unbraid

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", help="the PNG file to write")
picture = parser.parse_args().picture

rng = np.random.default_rng(3)
t = np.arange(20_000) / 200
beat = t % 0.83
sources = np.column_stack(
    [
        np.exp(-(((beat - 0.3) / 0.015) ** 2)) + 0.2 * np.exp(-(((beat - 0.55) / 0.05) ** 2)),
        np.sin(2 * np.pi * 9 * t) * np.sin(2 * np.pi * 0.31 * t) ** 2,
        1.37 * t % 1,
        rng.choice([-1.0, 1.0], len(t) // 25).repeat(25),
    ]
)
sources /= sources.std(axis=0)
sources += rng.normal(0, 0.04, sources.shape)
X = sources @ (rng.uniform(0.5, 1, (4, 4)) * rng.choice([-1, 1], (4, 4)))

ica = unbraid.ICA().fit(X)
separated = ica.transform(X)
expected_sir = ica.diagnose(X).expected_sir_db

figure, axes = plt.subplots(4, 2, figsize=(9, 2.7), dpi=130)
figure.subplots_adjust(left=0.01, right=0.89, top=0.87, bottom=0.02, wspace=0.12, hspace=0.25)
shown = slice(0, 800)
for k, colour in enumerate(["#2563a8", "#c8501e", "#2c8a57", "#7a4fa8"]):
    axes[k, 0].plot(X[shown, k], color="#5d6775", linewidth=0.9)
    axes[k, 1].plot(separated[shown, k], color=colour, linewidth=0.9)
    label = f"{expected_sir[k]:.0f} dB"
    axes[k, 1].text(1.11, 0.5, label, transform=axes[k, 1].transAxes, ha="center", va="center")
for panel in axes.flat:
    panel.margins(x=0)
    panel.set_axis_off()
axes[0, 0].set_title("what four sensors record", fontsize=11)
axes[0, 1].set_title("the sources that unbraid finds", fontsize=11)
axes[0, 1].text(1.11, 1.17, "expected SIR", transform=axes[0, 1].transAxes, ha="center")
figure.text(0.45, 0.445, "→", ha="center", va="center", fontsize=20, color="#5d6775")
figure.savefig(picture)
Image.open(picture).convert("RGB").quantize(128).save(picture, optimize=True)
