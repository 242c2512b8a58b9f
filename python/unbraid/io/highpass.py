"""A zero-phase high-pass filter that gives the same values however its rows are sliced."""

from __future__ import annotations

import numpy as np

from unbraid.io.rows import Array, LazyRows, Rows, by_channel

HAMMING_WIDTH = 3.3
"""A Hamming-windowed filter of n taps has a transition this many n-ths of the sample rate wide."""
MAX_TAPS = 1 << 22


def design(edge_hz: float, sample_rate: float) -> Array:
    """The taps of MNE's `raw.filter(edge_hz, None)`: an impulse less a windowed sinc."""
    if not 0 < edge_hz < sample_rate / 2:
        raise ValueError(
            f"the high-pass edge must lie between 0 and half the sample rate "
            f"({sample_rate / 2:g} Hz), not at {edge_hz:g} Hz; --highpass 0 turns it off"
        )
    transition = min(max(edge_hz / 4, 2.0), edge_hz)
    half = round(HAMMING_WIDTH * sample_rate / transition) // 2
    if 2 * half > MAX_TAPS:
        raise ValueError(f"a high-pass at {edge_hz:g} Hz is too low for {sample_rate:g} Hz data")
    cutoff = (edge_hz - transition / 2) / sample_rate
    low_pass = np.sinc(2 * cutoff * np.arange(-half, half + 1)) * np.hamming(2 * half + 1)
    taps: Array = -low_pass / low_pass.sum()
    taps[half] += 1
    return taps


def filtered(rows: Rows, taps: Array) -> Rows:
    """`rows` convolved with `taps`, in single precision. Odd reflection extends the ends."""
    half, n_samples = len(taps) // 2, rows.shape[0]
    is_complex = rows.dtype.kind == "c"

    def fetch(start: int, stop: int) -> Array:
        first, last = max(0, start - half), min(n_samples, stop + half)
        signals = by_channel(rows[first:last], complex if is_complex else float).T
        _require_finite(signals)
        margins = (half - (start - first), half - (last - stop))
        if any(margins):
            signals = np.pad(signals, ((0, 0), margins), mode="reflect", reflect_type="odd")
        # The filter ignores an offset, and without one a flat channel comes out exactly zero.
        signals = signals - signals[:, :1]
        if is_complex:
            return (_convolve(signals.real, taps) + 1j * _convolve(signals.imag, taps)).T
        return _convolve(signals, taps).T

    return LazyRows((n_samples, rows.shape[1]), np.complex64 if is_complex else np.float32, fetch)


def _require_finite(signals: Array) -> None:
    if not np.isfinite(signals).all():
        raise ValueError("the data holds NaN or infinity, which cannot be filtered")


def _convolve(signals: Array, taps: Array) -> Array:
    """The part of each row's convolution that needs no padding, by overlap-save."""
    overlap = len(taps) - 1
    n_out = signals.shape[1] - overlap
    size = 1 << (min(6 * len(taps), signals.shape[1]) - 1).bit_length()
    response = np.fft.rfft(taps, size)
    result = np.empty((len(signals), n_out), np.float32)
    for start in range(0, n_out, size - overlap):
        count = min(size - overlap, n_out - start)
        spectrum = np.fft.rfft(signals[:, start : start + size], size)
        spectrum *= response
        result[:, start : start + count] = np.fft.irfft(spectrum, size)[:, overlap:][:, :count]
    return result
