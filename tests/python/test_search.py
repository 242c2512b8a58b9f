"""`adaptive` on a recording with many optima."""

import numpy as np
import pytest

import unbraid
from bench import datasets
from bench.quality import dithered_mir


def test_seeds_end_together_and_above_amica():
    path = datasets.data_dir() / "eeg/amica/S001R03.npy"
    if not path.exists():
        pytest.skip(f"{path} is missing")
    X = datasets.s001r03()
    fits = (unbraid.fit(X, method="adaptive", random_state=seed) for seed in range(2))
    bits = [dithered_mir(X, fit.components_, draws=1) for fit in fits]
    assert np.ptp(bits) < 0.05
    # The first optimum met is at most 0.1 bit above.
    assert min(bits) > dithered_mir(X, np.load(path), draws=1) + 0.12
