"""What the figures need to know of the sources, gathered in one pass with bounded memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unbraid._preparation.spans import Spans
from unbraid._samples import as_reader

if TYPE_CHECKING:
    from unbraid import Model

BLOCK_VALUES = 1 << 20
# The envelope sees every sample. Spectra and histograms settle long before that.
MAX_MEASURED_BLOCKS = 8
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
    """Envelope, spectrum and histogram of each source, and the channels' spectra without sources.

    `strongest` has a channel for each source. `spans` are the samples that count.
    """

    def __init__(
        self,
        model: Model,
        X: Any,
        sample_rate: float | None,
        *,
        strongest: NDArray[np.intp],
        removed: Sequence[int],
        spans: Spans,
    ) -> None:
        self._model = model
        self._rows = as_reader(X)
        self.strongest, self.removed = strongest, list(removed)
        self._edges, self.left_out = spans.bounds.ravel(), spans.outside
        self.n_samples = self._rows.shape[0]
        self.sample_rate = sample_rate
        self.is_complex = bool(np.iscomplexobj(model.components_))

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
        self.channel_power = np.zeros((n_channels, len(self.frequencies)))
        self.cleaned_power = np.zeros_like(self.channel_power)
        """Of each channel, without the `removed` sources."""
        self.power_without = np.zeros_like(self.power)
        """Of each source's strongest channel, without that source."""
        cells = (CONSTELLATION_BINS + 2) ** 2 if self.is_complex else HISTOGRAM_BINS + 2
        self._counts = np.zeros((n, cells))
        self._moments = np.zeros((2, n))
        self.n_measured = 0
        self._walk()

    @property
    def deviations(self) -> NDArray[np.float64]:
        return np.asarray(np.sqrt(self._moments[0] / max(self.n_measured, 1)))

    @property
    def kurtosis(self) -> NDArray[np.float64]:
        """The excess over a Gaussian's (a circular one's, for complex sources)."""
        second, fourth = self._moments / max(self.n_measured, 1)
        ratio = fourth / np.maximum(second**2, np.finfo(float).tiny)
        return np.asarray(ratio - (2 if self.is_complex else 3))

    def shares(self, component: int) -> NDArray[np.float64]:
        """The share of the samples in each bin; imaginary by real part for a complex source."""
        shares = self._counts[component] / max(self.n_measured, 1)
        if self.is_complex:
            return np.asarray(shares.reshape(CONSTELLATION_BINS + 2, -1)[1:-1, 1:-1])
        return np.asarray(shares[1:-1])

    def liveliest(self, components: Sequence[int], length: int) -> int:
        """The start of the stretch in which these sources are most active, glitches aside."""
        swing = (self.high - self.low)[list(components)]
        usual_top = np.sort(swing)[:, [swing.shape[1] * 49 // 50]]
        return self._start_of_most(np.minimum(swing, usual_top).mean(axis=0), length)

    def excerpt(self, length: int) -> tuple[int, NDArray[Any]]:
        """The start and the sources of the stretch in which the fewest sources are quiet."""
        length = min(length, self.n_samples)
        swing = self.high - self.low
        typical = np.maximum(swing.mean(axis=1, keepdims=True), np.finfo(float).tiny)
        activity = self._sliding_mean(swing / typical, length)
        start = self._start_at(np.minimum(activity, 1).mean(axis=0).argmax(), length)
        stop = start + length
        parts = [
            self._sources(self.centred(at, min(at + self._block, stop)))
            for at in range(start, stop, self._block)
        ]
        return start, np.concatenate(parts, axis=1)

    def centred(self, start: int, stop: int) -> NDArray[Any]:
        """Channels × samples less the model's mean, and zero where there is no number."""
        block = self._rows.read(start, stop)
        centred = np.empty(block.shape[::-1], np.complex64 if self.is_complex else np.float32)
        np.subtract(block.T, self._model.mean_[:, None], out=centred, casting="same_kind")
        return centred if np.isfinite(centred).all() else np.nan_to_num(centred, posinf=0, neginf=0)

    def _start_of_most(self, activity: NDArray[Any], length: int) -> int:
        return self._start_at(self._sliding_mean(activity, length).argmax(), length)

    def _sliding_mean(self, by_bin: NDArray[Any], length: int) -> NDArray[Any]:
        width = max(length * len(self.bin_starts) // self.n_samples, 1)
        return np.asarray(sliding_window_view(by_bin, width, axis=-1).mean(axis=-1))

    def _start_at(self, bin_index: Any, length: int) -> int:
        return min(int(self.bin_starts[bin_index]), self.n_samples - length)

    def _sources(self, channels: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self._model.components_.astype(channels.dtype) @ channels)

    def _counted(self, start: int, stop: int) -> NDArray[np.bool_]:
        return np.asarray(
            np.searchsorted(self._edges, np.arange(start, stop), side="right") % 2 == 1
        )

    def _walk(self) -> None:
        starts = range(0, self.n_samples, self._block)
        stride = math.ceil(len(starts) / MAX_MEASURED_BLOCKS)
        for index, start in enumerate(starts):
            stop = min(start + self._block, self.n_samples)
            channels = self.centred(start, stop)
            sources = self._sources(channels)
            self._add_envelope(sources.real, start, stop)
            if index % stride != 0 and self.n_measured > 0:
                continue
            if not (counted := self._counted(start, stop)).all():
                channels, sources = channels * counted, sources[:, counted]
            self._add_distribution(sources)
            if stop - start >= self._segment:
                self._add_spectra(channels)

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

    def _add_spectra(self, channels: NDArray[Any]) -> None:
        """By Welch's segments. They overlap only where there would be few otherwise."""
        hop = self._segment // (2 if self.n_samples < 32 * self._segment else 1)
        segments = sliding_window_view(channels, self._segment, axis=-1)[:, ::hop]
        window = np.hanning(self._segment + 1)[:-1].astype(np.float32)
        # Squares of teslas are too small for single precision.
        size = np.abs(self._model.mixing_).max()
        transform = np.fft.fft if self.is_complex else np.fft.rfft
        spectra = transform(segments * (window / np.float32(size))).reshape(len(channels), -1)
        mixing = (self._model.mixing_ / size).astype(spectra.dtype)
        sources = (self._model.components_ * size).astype(spectra.dtype) @ spectra
        own = mixing[self.strongest, np.arange(len(sources)), None] * sources
        for total, part in (
            (self.power, sources),
            (self.channel_power, spectra),
            (self.cleaned_power, spectra - mixing[:, self.removed] @ sources[self.removed]),
            (self.power_without, spectra[self.strongest] - own),
        ):
            total += (
                (part.real**2 + part.imag**2).reshape(len(part), -1, total.shape[1]).sum(axis=1)
            )
