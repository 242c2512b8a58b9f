"""The figures of each component."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unbraid.report._drawing import Axis, Chart, Raster, ScalpMap, Shape
from unbraid.report._marks import Mark, find_marks, gather_references
from unbraid.report._scalp import scalp_layouts
from unbraid.report._survey import CONSTELLATION_REACH, HISTOGRAM_REACH, Survey

if TYPE_CHECKING:
    from unbraid import LinearArray, Model

MAX_LINE_POINTS = 1200
SPECTRUM_POINTS = 260
SPECTRUM_DEPTH_DB = 70
BEAM_DEPTH_DB = 50
# Above this rate a spectrum gets a logarithmic axis, or its low end would be a sliver.
MAX_LINEAR_RATE = 600
TIME_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))


@dataclass(frozen=True)
class Component:
    index: int
    variance_share: float
    kurtosis: float
    strongest_channel: str
    marks: list[Mark]
    patterns: Sequence[Chart | ScalpMap]
    traces: list[Chart]
    spectrum: Chart
    histogram: Chart


def describe_components(
    model: Model,
    X: Any,
    *,
    sample_rate: float | None,
    channel_names: Sequence[str] | None,
    info: Any,
    references: Mapping[str, tuple[str, Any]] | None,
    array: LinearArray | None,
) -> tuple[list[Component], Survey]:
    names = _channel_names(model, channel_names, info)
    if sample_rate is None and info is not None:
        sample_rate = info["sfreq"]
    compared = gather_references(references or {}, names)
    survey = Survey(model, X, sample_rate, [reference.signal for reference in compared])
    marks = find_marks(survey, compared)
    patterns = _patterns(model, info, array)
    strongest = np.abs(_comparable(model.mixing_, info)).argmax(axis=0)
    start, excerpt = survey.excerpt(_excerpt_length(survey))
    components = [
        Component(
            index=k,
            variance_share=float(model.explained_variance_ratio_[k]),
            kurtosis=float(kurtosis),
            strongest_channel=names[strongest[k]],
            marks=marks[k],
            patterns=patterns[k],
            traces=_traces(survey, k, start, excerpt[k].real),
            spectrum=_spectrum(survey, k),
            histogram=_histogram(survey, k),
        )
        for k, kurtosis in enumerate(survey.kurtosis)
    ]
    return components, survey


def _channel_names(model: Model, given: Sequence[str] | None, info: Any) -> list[str]:
    n_channels = model.mixing_.shape[0]
    in_info = None if info is None else info["ch_names"]
    for argument, names in (("channel_names", given), ("info", in_info)):
        if names is not None and len(names) != n_channels:
            raise ValueError(f"{argument} has {len(names)} channels; the model has {n_channels}")
    numbered = [f"channel {c}" for c in range(n_channels)]
    choices = (given, in_info, model.channel_names_, numbered)
    return [str(name) for name in next(names for names in choices if names is not None)]


def _comparable(mixing: NDArray[Any], info: Any) -> NDArray[Any]:
    """The patterns with each type of channel at the same mean power, since volts dwarf teslas."""
    if info is None:
        return mixing
    types = np.array(info.get_channel_types())
    scaled = mixing.copy()
    for kind in set(types):
        scaled[types == kind] /= np.sqrt(np.mean(np.abs(mixing[types == kind]) ** 2)) or 1
    return scaled


def _time_unit(survey: Survey) -> tuple[float, str]:
    """The samples in a unit of time that suits the recording, and the unit's name."""
    if survey.sample_rate is None:
        return 1, "samples"
    seconds = survey.n_samples / survey.sample_rate
    size, name = next((unit for unit in TIME_UNITS if seconds >= unit[0] / 10), TIME_UNITS[-1])
    return survey.sample_rate * size, name


def _excerpt_length(survey: Survey) -> int:
    if survey.is_complex:
        return 200
    return int(np.clip(10 * (survey.sample_rate or 0), 500, 5000))


def _traces(survey: Survey, k: int, start: int, excerpt: NDArray[Any]) -> list[Chart]:
    """A stretch in detail and, if there is more, the envelope of all of it."""
    rate, unit = _time_unit(survey)
    part = ", real part" if survey.is_complex else ""
    times = (start + np.arange(len(excerpt))) / rate
    if len(excerpt) > MAX_LINE_POINTS:  # keep each stroke's extremes, so that spikes survive
        cuts = np.linspace(0, len(excerpt), MAX_LINE_POINTS // 2, endpoint=False).astype(int)
        extremes = [extreme.reduceat(excerpt, cuts) for extreme in (np.minimum, np.maximum)]
        falling = excerpt[cuts] > excerpt[np.append(cuts[1:], len(excerpt)) - 1]
        line = Shape(times[cuts].repeat(2), np.where(falling, extremes[::-1], extremes).T.ravel())
    else:
        line = Shape(times, excerpt)
    span = Axis.linear(times[0], times[-1], 6)
    level = Axis.linear(excerpt.min(), excerpt.max(), 4)
    if len(excerpt) == survey.n_samples:
        return [Chart("trace", f"trace{part} ({unit})", span, level, (line,))]

    at, low, high = survey.bin_starts / rate, survey.low[k], survey.high[k]
    envelope = Shape(np.append(at, at[::-1]), np.append(high, low[::-1]), "filled")
    heights = np.array([low.min(), high.max()])
    shown = Shape(times[[0, 0, -1, -1, 0]], heights[[0, 1, 1, 0, 0]], colour="alert")
    whole = Axis.linear(0, survey.n_samples / rate, 8)
    return [
        Chart(
            "envelope",
            f"whole trace{part} ({unit})",
            whole,
            Axis.linear(heights[0], heights[1], 3),
            (envelope, shown),
        ),
        Chart("excerpt", f"the boxed stretch ({unit})", span, level, (line,)),
    ]


def _spectrum(survey: Survey, k: int) -> Chart:
    order = np.argsort(survey.frequencies)
    x, power = survey.frequencies[order], survey.power[k, order]
    is_logarithmic = not survey.is_complex and (survey.sample_rate or 0) > MAX_LINEAR_RATE
    if is_logarithmic:
        x, power = np.log10(x[1:]), power[1:]
    # The highest of the bins that share a point, so that narrow lines survive.
    cuts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], SPECTRUM_POINTS)))
    peaks = np.maximum.reduceat(power, cuts) / (power.max() or 1)
    level = 10 * np.log10(np.maximum(peaks, 10 ** (-SPECTRUM_DEPTH_DB / 10)))
    unit = "cycles a sample" if survey.sample_rate is None else "Hz"
    return Chart(
        "spectrum",
        f"spectrum (dB by {unit})",
        (Axis.logarithmic if is_logarithmic else Axis.linear)(
            x[0], x[-1], 4 if survey.is_complex else 5
        ),
        Axis.linear(min(level.min(), -20), 2, 4),
        (Shape(x[cuts], level),),
    )


def _histogram(survey: Survey, k: int) -> Chart:
    shares = survey.shares(k)
    if survey.is_complex:
        axis = Axis.linear(-CONSTELLATION_REACH, CONSTELLATION_REACH, 4)
        raster = Raster(np.sqrt(shares / (shares.max() or 1)))
        return Chart("constellation", "histogram (Q by I)", axis, axis, raster=raster)
    width = 2 * HISTOGRAM_REACH / len(shares)
    centres = (np.arange(len(shares)) + 0.5) * width - HISTOGRAM_REACH
    gaussian = width * np.exp(-(centres**2) / 2) / np.sqrt(2 * np.pi)
    return Chart(
        "histogram",
        "histogram; Gaussian",
        Axis.linear(-HISTOGRAM_REACH, HISTOGRAM_REACH),
        Axis(0, 1.05 * max(shares.max(), gaussian.max()), []),
        (Shape.bars(centres, shares, width), Shape(centres, gaussian, "dashed", "alert")),
    )


def _patterns(
    model: Model, info: Any, array: LinearArray | None
) -> Sequence[Sequence[Chart | ScalpMap]]:
    """How each source reaches the sensors: beams, scalp maps, or else plain weights."""
    if array is not None:
        degrees = np.linspace(-90, 90, 721)
        beams = array.beam_pattern(model.components_, degrees).T
        directions = array.directions(model.mixing_)
        return [[_beam(degrees, *pair)] for pair in zip(beams, directions, strict=True)]
    layouts = [] if info is None else scalp_layouts(info)
    return [
        [ScalpMap(on.title, Raster(on.image(pattern), is_signed=True), on.places) for on in layouts]
        or [_weights(pattern)]
        for pattern in _comparable(model.mixing_, info).T
    ]


def _beam(degrees: NDArray[Any], power: NDArray[Any], direction: float) -> Chart:
    level = 10 * np.log10(np.maximum(power, 10 ** (-BEAM_DEPTH_DB / 10)))
    arrival = Shape(np.full(2, direction), np.array([-BEAM_DEPTH_DB, 2]), "dashed", "alert")
    return Chart(
        "beam",
        f"beam (dB); arrives from {direction:.1f}°",
        Axis.linear(-90, 90),
        Axis.linear(-BEAM_DEPTH_DB, 2, 3),
        (Shape(degrees, level), arrival),
    )


def _weights(pattern: NDArray[Any]) -> Chart:
    heights = np.abs(pattern) if np.iscomplexobj(pattern) else pattern
    heights = heights / (np.abs(heights).max() or 1)
    return Chart(
        "weights",
        "weight on each channel",
        Axis.linear(-0.6, len(heights) - 0.4, min_step=1),
        Axis.linear(min(heights.min(), 0), max(heights.max(), 0), 3),
        (Shape.bars(np.arange(len(heights)), heights, 0.7),),
    )
