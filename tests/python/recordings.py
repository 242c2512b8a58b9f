"""What the tests of the file formats share."""

from dataclasses import replace

import numpy as np

from unbraid import io

X = np.random.default_rng(0).laplace(size=(1000, 3)) * 0.05


def recording(data=X, rate=100.0, kind=("misc", ""), **fields):
    named = [io.Channel(f"c{k}", *kind) for k in range(data.shape[1])]
    return io.Recording(data, named, rate, **fields)


def scale_channel(source, target, factor, channel=1, options=None):
    """Writes as `clean` does, with one channel changed. Returns the notes."""
    opened = io.read(source, options)
    data = opened.data[:].astype(np.result_type(opened.data.dtype, float))
    data[:, channel] *= factor
    return io.write(target, replace(opened, data=data, changed=[channel]))
