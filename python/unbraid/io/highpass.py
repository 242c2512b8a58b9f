"""A high-passed copy of rows, computed as it is read."""

from __future__ import annotations

import numpy as np

from unbraid import _core
from unbraid._readers import as_block, sample_type
from unbraid.io.rows import Array, LazyRows, Rows


def filtered(rows: Rows, spans: Array, high_pass: _core.HighPass, n_threads: int | None) -> Rows:
    """Each of `spans` (start, stop) filtered alone, in single precision. Other rows are zero."""
    n_samples, n_channels = rows.shape
    dtype = np.complex64 if rows.dtype.kind == "c" else np.float32
    starts, stops = np.ascontiguousarray(spans.T)

    def fetch(start: int, stop: int) -> Array:
        first, end = max(0, start - high_pass.reach), min(n_samples, stop + high_pass.reach)
        touched = spans[stops.searchsorted(start, "right") : starts.searchsorted(stop)]
        block = as_block(rows[first:end], sample_type(rows.dtype))
        result = np.empty((stop - start, n_channels), dtype)
        high_pass.apply(
            block, touched.clip(first, end) - first, start - first, result, n_threads or 0
        )
        return result

    return LazyRows((n_samples, n_channels), dtype, fetch)
