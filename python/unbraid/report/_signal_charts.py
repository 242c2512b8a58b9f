"""Traces and spectra: of a source, and of channels before and after cleaning."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.io.recording import Channel
from unbraid.report._drawing import Axis, Chart, Colour, Shape
from unbraid.report._subject import Subject
from unbraid.report._survey import Survey

MAX_LINE_POINTS = 1200
SPECTRUM_POINTS = 260
SPECTRUM_DEPTH_DB = 70
# Above this rate a spectrum gets a logarithmic axis, or its low end would be a sliver.
MAX_LINEAR_RATE = 600
TIME_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))
SHOWN_UNITS = {"V": (1e6, "µV"), "T": (1e15, "fT"), "T/m": (1e13, "fT/cm")}
SHOWN_CHANNELS = 4
LISTED_STRETCHES = 12


def time_unit(survey: Survey) -> tuple[float, str]:
    """The samples in a unit of time that suits the recording, and the unit's name."""
    if survey.sample_rate is None:
        return 1, "samples"
    seconds = survey.n_samples / survey.sample_rate
    size, name = next((unit for unit in TIME_UNITS if seconds >= unit[0] / 10), TIME_UNITS[-1])
    return survey.sample_rate * size, name


def excerpt_length(survey: Survey) -> int:
    wanted = 200 if survey.is_complex else np.clip(10 * (survey.sample_rate or 0), 500, 5000)
    return min(int(wanted), survey.n_samples)


def trace_line(survey: Survey, start: int, y: NDArray[Any], colour: Colour = "signal") -> Shape:
    times = (start + np.arange(len(y))) / time_unit(survey)[0]
    if len(y) <= MAX_LINE_POINTS:
        return Shape(times, y, colour=colour)
    # Keep each stroke's extremes, so that spikes survive.
    cuts = np.arange(MAX_LINE_POINTS // 2) * len(y) // (MAX_LINE_POINTS // 2)
    extremes = np.array([extreme.reduceat(y, cuts) for extreme in (np.minimum, np.maximum)])
    falling = y[cuts] > y[np.append(cuts[1:], len(y)) - 1]
    strokes = np.where(falling, extremes[::-1], extremes).T.ravel()
    return Shape(times[cuts].repeat(2), strokes, colour=colour)


def spectrum_chart(
    kind: str, subject: str, survey: Survey, power: NDArray[Any], before: Any = None
) -> Chart:
    """In decibels under the highest level. `before` is drawn behind `power`."""
    order = np.argsort(survey.frequencies)
    x, powers = survey.frequencies[order], np.array([power] if before is None else [before, power])
    powers = powers[:, order]
    is_logarithmic = not survey.is_complex and (survey.sample_rate or 0) > MAX_LINEAR_RATE
    if is_logarithmic:
        x, powers = np.log10(x[1:]), powers[:, 1:]
    # The highest of the bins that share a point, so that narrow lines survive.
    cuts = np.searchsorted(x, np.linspace(x[0], x[-1], SPECTRUM_POINTS))
    cuts = cuts[np.diff(cuts, prepend=-1) > 0]
    peaks = np.maximum.reduceat(powers, cuts, axis=1) / (powers.max() or 1)
    levels = 10 * np.log10(np.maximum(peaks, 10 ** (-SPECTRUM_DEPTH_DB / 10)))
    unit = "cycles a sample" if survey.sample_rate is None else "Hz"
    behind = [Shape(x[cuts], level, colour="alert") for level in levels[:-1]]
    return Chart(
        kind,
        f"{subject} (dB by {unit})",
        (Axis.logarithmic if is_logarithmic else Axis.linear)(
            x[0], x[-1], 4 if survey.is_complex else 5
        ),
        Axis.linear(min(levels.min(), -20), 2, 4),
        (*behind, Shape(x[cuts], levels[-1])),
    )


def channel_before_and_after(
    survey: Survey, channel: Channel, start: int, before: NDArray[Any], after: NDArray[Any]
) -> Chart:
    factor, unit = SHOWN_UNITS.get(channel.unit, (1, channel.unit))
    both = factor * np.array([before.real, after.real], dtype=float)
    lines = trace_line(survey, start, both[0], "alert"), trace_line(survey, start, both[1])
    return Chart(
        "channel",
        f"{channel.name} ({f'{unit} by ' if unit else ''}{time_unit(survey)[1]})",
        Axis.linear(lines[0].x[0], lines[0].x[-1], 8),
        Axis.linear(both.min(), both.max(), 4),
        lines,
    )


@dataclass(frozen=True)
class Cleaning:
    traces: list[Chart]
    spectra: Chart


def cleaning_charts(subject: Subject) -> Cleaning | None:
    """The channel that each of the largest removed components changes most, and all in the mean."""
    model, survey, removed = subject.model, subject.survey, subject.survey.removed
    if not removed:
        return None
    largest = sorted(removed, key=lambda k: -model.explained_variance_ratio_[k])
    shown = list(dict.fromkeys(survey.strongest[largest]))[:SHOWN_CHANNELS]
    length = excerpt_length(survey)
    start = survey.liveliest(largest[:1], length)
    before = survey.centred(start, start + length)
    after = before[shown] - model.mixing_[np.ix_(shown, removed)] @ (
        model.components_[removed] @ before
    )
    traces = [
        channel_before_and_after(survey, subject.channels[c], start, before[c], cleaned)
        for c, cleaned in zip(shown, after, strict=True)
    ]
    weights = subject.sizes**-2
    powers = weights @ survey.cleaned_power, weights @ survey.channel_power
    return Cleaning(
        [replace(trace, kind="strip") for trace in traces],
        spectrum_chart("mean-spectra", "mean of all channels", survey, *powers),
    )


def left_out_shape(survey: Survey, low: float, high: float) -> Shape:
    """A band over each stretch left out. Those that share a bin of the envelope are joined."""
    edges = survey.left_out.ravel()
    is_narrow = np.diff(edges)[1::2] < survey.n_samples / len(survey.bin_starts)
    closed = 1 + 2 * np.flatnonzero(is_narrow)
    x = np.delete(edges, [closed, closed + 1]).repeat(2) / time_unit(survey)[0]
    return Shape(x, np.resize([low, high, high, low], len(x)), "filled", "guide")


def left_out_chart(survey: Survey) -> Chart:
    rate, unit = time_unit(survey)
    whole = Axis.linear(0, survey.n_samples / rate, 12)
    caption = f"the stretches left out ({unit})"
    return Chart("timeline", caption, whole, Axis(0, 1, []), (left_out_shape(survey, 0, 1),))


def left_out_times(survey: Survey) -> str:
    """Such as "3.1 to 4.0, 17.2 to 17.9 s"."""
    rate, unit = time_unit(survey)
    digits = 0 if survey.sample_rate is None else 2
    spans = survey.left_out[:LISTED_STRETCHES] / rate
    listed = ", ".join(f"{first:.{digits}f} to {stop:.{digits}f}" for first, stop in spans)
    more = len(survey.left_out) - len(spans)
    return f"{listed} {unit}" + (f", and {more} more" if more else "")
