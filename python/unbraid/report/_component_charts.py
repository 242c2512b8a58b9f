"""The figures of each component."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unbraid.report._drawing import Axis, Chart, Raster, ScalpMap, Shape
from unbraid.report._scalp import scalp_layouts
from unbraid.report._signal_charts import (
    channel_before_and_after,
    excerpt_length,
    left_out_shape,
    spectrum_chart,
    time_unit,
    trace_line,
)
from unbraid.report._subject import Subject
from unbraid.report._survey import CONSTELLATION_REACH, HISTOGRAM_REACH, Survey

if TYPE_CHECKING:
    from unbraid import LinearArray

BEAM_DEPTH_DB = 50


@dataclass(frozen=True)
class Component:
    index: int
    variance_share: float
    kurtosis: float
    strongest_channel: str
    patterns: Sequence[Chart | ScalpMap]
    traces: list[Chart]
    spectrum: Chart
    histogram: Chart
    effect: list[Chart]
    """The trace and spectrum of the strongest channel, with and without the component."""


def describe_components(subject: Subject, array: LinearArray | None = None) -> list[Component]:
    patterns = _patterns(subject, array)
    return [_describe(subject, k, shown) for k, shown in enumerate(patterns)]


def _describe(subject: Subject, k: int, patterns: Sequence[Chart | ScalpMap]) -> Component:
    model, survey = subject.model, subject.survey
    length = excerpt_length(survey)
    start = survey.liveliest([k], length)
    channels = survey.centred(start, start + length)
    source = model.components_[k].astype(channels.dtype) @ channels
    c = survey.strongest[k]
    channel = subject.channels[c]
    without = channels[c] - model.mixing_[c, k] * source
    return Component(
        index=k,
        variance_share=float(model.explained_variance_ratio_[k]),
        kurtosis=float(survey.kurtosis[k]),
        strongest_channel=channel.name,
        patterns=patterns,
        traces=_traces(survey, k, start, source.real),
        spectrum=spectrum_chart("spectrum", "spectrum", survey, survey.power[k]),
        histogram=_histogram(survey, k),
        effect=[
            channel_before_and_after(survey, channel, start, channels[c], without),
            spectrum_chart(
                "spectra", channel.name, survey, survey.power_without[k], survey.channel_power[c]
            ),
        ],
    )


def _traces(survey: Survey, k: int, start: int, excerpt: NDArray[Any]) -> list[Chart]:
    """A stretch in detail and, if there is more, the envelope of all of it."""
    rate, unit = time_unit(survey)
    part = ", real part" if survey.is_complex else ""
    line = trace_line(survey, start, excerpt)
    ends = np.array([start, start + len(excerpt) - 1]) / rate
    span = Axis.linear(ends[0], ends[1], 6)
    level = Axis.linear(excerpt.min(), excerpt.max(), 4)
    if len(excerpt) == survey.n_samples:
        return [Chart("trace", f"trace{part} ({unit})", span, level, (line,))]

    at, low, high = survey.bin_starts / rate, survey.low[k], survey.high[k]
    envelope = Shape(np.append(at, at[::-1]), np.append(high, low[::-1]), "filled")
    heights = np.array([low.min(), high.max()])
    shown = Shape(ends[[0, 0, 1, 1, 0]], heights[[0, 1, 1, 0, 0]], colour="alert")
    key = "; grey: left out" if len(survey.left_out) else ""
    return [
        Chart(
            "envelope",
            f"whole trace{part} ({unit}){key}",
            Axis.linear(0, survey.n_samples / rate, 8),
            Axis.linear(heights[0], heights[1], 3),
            (left_out_shape(survey, heights[0], heights[1]), envelope, shown),
        ),
        Chart("excerpt", f"the boxed stretch ({unit})", span, level, (line,)),
    ]


def _histogram(survey: Survey, k: int) -> Chart:
    shares = survey.shares(k)
    if survey.is_complex:
        axis = Axis.linear(-CONSTELLATION_REACH, CONSTELLATION_REACH, 4)
        raster = Raster(np.sqrt(shares / (shares.max() or 1)))
        return Chart("constellation", "histogram (Q by I)", axis, axis, raster=raster)
    width = 2 * HISTOGRAM_REACH / len(shares)
    centres = (np.arange(len(shares)) + 0.5) * width - HISTOGRAM_REACH
    deviation = survey.deviations[k] or 1
    gaussian = width / deviation * np.exp(-((centres / deviation) ** 2) / 2) / np.sqrt(2 * np.pi)
    return Chart(
        "histogram",
        "histogram; Gaussian",
        Axis.linear(-HISTOGRAM_REACH, HISTOGRAM_REACH),
        Axis(0, 1.05 * max(shares.max(), gaussian.max()), []),
        (Shape.bars(centres, shares, width), Shape(centres, gaussian, "dashed", "alert")),
    )


def _patterns(subject: Subject, array: LinearArray | None) -> Sequence[Sequence[Chart | ScalpMap]]:
    """How each source reaches the sensors: beams, scalp maps, or else plain weights."""
    model = subject.model
    if array is not None:
        degrees = np.linspace(-90, 90, 721)
        beams = array.beam_pattern(model.components_, degrees).T
        directions = array.directions(model.mixing_)
        return [[_beam(degrees, *pair)] for pair in zip(beams, directions, strict=True)]
    layouts = scalp_layouts(subject.channels)
    return [
        [ScalpMap(on.title, Raster(on.image(pattern), is_signed=True), on.places) for on in layouts]
        or [_weights(pattern)]
        for pattern in subject.patterns.T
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
