"""What the figures need to know of the sources, gathered in one pass with bounded memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unbraid._samples import as_reader

if TYPE_CHECKING:
    from unbraid import Model

BLOCK_VALUES = 1 << 20
# The envelope sees every sample. Spectra and histograms settle long before that.
MAX_MEASURED_BLOCKS = 32
ENVELOPE_BINS = 500
HISTOGRAM_BINS = 80
CONSTELLATION_BINS = 64
# In standard deviations.
HISTOGRAM_REACH = 5.0
CONSTELLATION_REACH = 2.5


def _segment_length(n_samples: int, sample_rate: float | None, is_complex: bool) -> int:
    """A power of two that resolves half a hertz, if the data has a few of that length."""
    wanted = 512 if sample_rate is None or is_complex else min(max(2 * sample_rate, 256), 16384)
    affordable = 2 ** int(math.log2(max(n_samples / 4, 2)))
    return int(min(2 ** math.ceil(math.log2(wanted)), affordable))


def _bin_of(values: NDArray[Any], reach: float, n_bins: int) -> NDArray[np.intp]:
    """Bins 1 to n_bins cover ±reach; 0 and n_bins + 1 take what lies outside."""
    scaled = values * (n_bins / (2 * reach)) + (n_bins / 2 + 1)
    return np.asarray(np.clip(scaled, 0, n_bins + 1, out=scaled), dtype=np.intp)


class Survey:
    """Envelope, spectrum and histogram of each source, and its cross-spectra with references.

    A reference is a row-sliceable signal, or the index of one of the data's own channels.
    """

    def __init__(
        self, model: Model, X: Any, sample_rate: float | None, references: Sequence[Any] = ()
    ) -> None:
        self._model = model
        model.check_channel_names(X)
        self._rows = as_reader(X)
        self._references = references
        self.n_samples = self._rows.shape[0]
        self.sample_rate = sample_rate
        self.is_complex = bool(np.iscomplexobj(model.components_))
        if self.n_samples < 2:
            raise ValueError(f"X has {self.n_samples} samples; a report needs at least 2")
        if sample_rate is not None and not 0 < sample_rate < math.inf:
            raise ValueError(f"sample_rate is {sample_rate}; it must be positive")
        for reference in self._references:
            if not isinstance(reference, int) and np.shape(reference)[0] != self.n_samples:
                raise ValueError(
                    f"a reference has {np.shape(reference)[0]} samples, but X has {self.n_samples}"
                )

        n, n_channels = model.components_.shape
        self._segment = _segment_length(self.n_samples, sample_rate, self.is_complex)
        self._block = max(BLOCK_VALUES // (n_channels * self._segment), 1) * self._segment
        frequencies_of = np.fft.fftfreq if self.is_complex else np.fft.rfftfreq
        self.frequencies = frequencies_of(self._segment, 1 / (sample_rate or 1))

        n_bins = min(ENVELOPE_BINS, self.n_samples)
        self.bin_starts = np.arange(n_bins) * self.n_samples // n_bins
        self.low = np.full((n, n_bins), np.inf)
        self.high = np.full((n, n_bins), -np.inf)
        self.power = np.zeros((n, len(self.frequencies)))
        self.reference_power = np.zeros((len(references), len(self.frequencies)))
        self.cross_power = np.zeros((len(references), *self.power.shape))
        cells = (CONSTELLATION_BINS + 2) ** 2 if self.is_complex else HISTOGRAM_BINS + 2
        self._counts = np.zeros((n, cells))
        self._moments = np.zeros((2, n))
        self.n_measured = 0
        self._walk()

    @property
    def kurtosis(self) -> NDArray[np.float64]:
        """The excess over a Gaussian's (a circular one's, for complex sources)."""
        second, fourth = self._moments / self.n_measured
        ratio = fourth / np.maximum(second**2, np.finfo(float).tiny)
        return np.asarray(ratio - (2 if self.is_complex else 3))

    def shares(self, component: int) -> NDArray[np.float64]:
        """The share of the samples in each bin; imaginary by real part for a complex source."""
        shares = self._counts[component] / self.n_measured
        if self.is_complex:
            return np.asarray(shares.reshape(CONSTELLATION_BINS + 2, -1)[1:-1, 1:-1])
        return np.asarray(shares[1:-1])

    def excerpt(self, length: int) -> tuple[int, NDArray[Any]]:
        """The start and the sources of the stretch in which the fewest sources are quiet."""
        length = min(length, self.n_samples)
        swing = self.high - self.low
        typical = np.maximum(swing.mean(axis=1, keepdims=True), np.finfo(float).tiny)
        width = max(length * len(self.bin_starts) // self.n_samples, 1)
        activity = sliding_window_view(swing / typical, width, axis=1).mean(axis=2)
        best = np.minimum(activity, 1).mean(axis=0).argmax()
        start = min(int(self.bin_starts[best]), self.n_samples - length)
        stop = start + length
        parts = [
            self._sources(self._rows.read(at, min(at + self._block, stop)))
            for at in range(start, stop, self._block)
        ]
        return start, np.concatenate(parts, axis=1)

    def _sources(self, block: NDArray[Any]) -> NDArray[Any]:
        single = np.complex64 if self.is_complex else np.float32
        return np.ascontiguousarray(self._model.transform(block).T, dtype=single)

    def _walk(self) -> None:
        starts = range(0, self.n_samples, self._block)
        stride = math.ceil(len(starts) / MAX_MEASURED_BLOCKS)
        for index, start in enumerate(starts):
            stop = min(start + self._block, self.n_samples)
            block = self._rows.read(start, stop)
            sources = self._sources(block)
            self._add_envelope(sources.real, start, stop)
            if index % stride == 0:
                self._add_distribution(sources)
                references = [
                    block[:, r] if isinstance(r, int) else np.ravel(r[start:stop])
                    for r in self._references
                ]
                if stop - start >= self._segment:
                    self._add_spectra(sources, references)

    def _add_envelope(self, sources: NDArray[Any], start: int, stop: int) -> None:
        first, last = np.searchsorted(self.bin_starts, [start, stop - 1], side="right") - 1
        bins = slice(first, last + 1)
        cuts = np.maximum(self.bin_starts[bins] - start, 0)
        for extreme, envelope in ((np.minimum, self.low), (np.maximum, self.high)):
            envelope[:, bins] = extreme(envelope[:, bins], extreme.reduceat(sources, cuts, axis=1))

    def _add_distribution(self, sources: NDArray[Any]) -> None:
        self.n_measured += sources.shape[1]
        for index, source in enumerate(sources):
            if self.is_complex:
                column, row = (
                    _bin_of(part, CONSTELLATION_REACH, CONSTELLATION_BINS)
                    for part in (source.real, source.imag)
                )
                cells = row * (CONSTELLATION_BINS + 2) + column
            else:
                cells = _bin_of(source, HISTOGRAM_REACH, HISTOGRAM_BINS)
            self._counts[index] += np.bincount(cells, minlength=self._counts.shape[1])
            squares = np.abs(source) ** 2
            self._moments[:, index] += squares.sum(), (squares**2).sum()

    def _add_spectra(self, sources: NDArray[Any], references: list[NDArray[Any]]) -> None:
        spectra = self._spectra(sources)
        self.power += (np.abs(spectra) ** 2).sum(axis=1)
        for index, signal in enumerate(references):
            # A reference may be unfiltered, with an offset far above its signal.
            reference = self._spectra(signal.astype(np.result_type(signal, float)), centre=True)
            self.reference_power[index] += (np.abs(reference) ** 2).sum(axis=0)
            self.cross_power[index] += np.einsum("ksf,sf->kf", spectra, reference.conj()).real

    def _spectra(self, signals: NDArray[Any], centre: bool = False) -> NDArray[Any]:
        """Welch's segments. They overlap only where there would be few otherwise."""
        hop = self._segment // (2 if self.n_samples < 128 * self._segment else 1)
        segments = sliding_window_view(signals, self._segment, axis=-1)[..., ::hop, :]
        if centre:
            segments = segments - segments.mean(axis=-1, keepdims=True)
        window = np.hanning(self._segment + 1)[:-1].astype(np.float32)
        return (np.fft.fft if self.is_complex else np.fft.rfft)(segments * window)
