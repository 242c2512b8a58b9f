"""The main job through an installed unbraid: a mixed WAV file in; sources, model and report out."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

import unbraid

package = Path(unbraid.__file__).parent
assert package.is_relative_to(sys.prefix), f"{package} is not an installed copy"
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

rng = np.random.default_rng(0)
sources = rng.laplace(size=(20_000, 3))
mixture = sources @ rng.normal(size=(3, 3))
soundfile.write("mixture.wav", mixture / np.abs(mixture).max(), 8000)

command = Path(sys.executable).with_name("unbraid")
subprocess.run([command, "separate", "mixture.wav", "-o", "separated"], check=True)
assert Path("separated/report.html").stat().st_size > 0
found = unbraid.load("separated/model.npz").transform(soundfile.read("mixture.wav")[0])
worst = np.abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1).min()
assert worst > 0.995, worst
print(f"the installed wheel separates: worst correlation {worst:.4f}")
