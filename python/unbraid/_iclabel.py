"""ICLabel's published network, from the mne-icalabel package."""

import threading
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from unbraid._positions import package_file
from unbraid._samples import Array

BATCH = 16
"""Components at a time, which bounds the network's working memory."""
_loading = threading.Lock()


def probabilities(maps: Array, spectra: Array, lags: Array, n_threads: int = 0) -> Array:
    """Components × (brain, muscle, eyes, heart, mains, channel noise, other)."""
    with _loading:
        session = _session(n_threads)
    results = []
    for first in range(0, len(maps), BATCH):
        part = slice(first, first + BATCH)
        images = maps[part].reshape(-1, 1, 32, 32)
        mirrored = images[..., ::-1]
        # The network averages over each map's two signs and its mirror image.
        inputs = {
            "topo": np.concatenate([images, -images, mirrored, -mirrored]),
            "psds": np.tile(spectra[part, None, None], (4, 1, 1, 1)),
            "autocorr": np.tile(lags[part, None, None], (4, 1, 1, 1)),
        }
        results.append(session.run(None, inputs)[0])
    return np.concatenate(results, dtype=float)


def warm_up(n_threads: int | None = None) -> None:
    """Loads the network in the background. A failure shows later, if it is needed."""

    def load() -> None:
        with suppress(Exception), _loading:
            _session(n_threads or 0)

    threading.Thread(target=load).start()


@cache
def _session(n_threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    options.log_severity_level = 3  # errors only
    # Threads that spin would slow down whatever comes next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    path = package_file("mne_icalabel", "iclabel", "network", "assets", "ICLabelNet.onnx")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
