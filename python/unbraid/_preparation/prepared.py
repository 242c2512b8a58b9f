"""From a recording to the signals that a fit or a test works on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import unbraid
from unbraid import _core, io
from unbraid._model import Model, model_of
from unbraid._preparation import conditioning, matching
from unbraid._preparation.matching import Matched, Tracker, untracked
from unbraid._preparation.spans import Spans, Survey, usable_spans
from unbraid.constraints import Reference
from unbraid.io import channels as choice
from unbraid.io import rows
from unbraid.io.highpass import filtered
from unbraid.io.recording import Channel, Recording, listing
from unbraid.io.rows import Array, LazyRows, Rows

if TYPE_CHECKING:
    from unbraid import Diagnosis, Stability
    from unbraid._bad_channels import BadChannel

BRAIN_HIGHPASS_HZ = 1.0
REFERENCE_NAMES = {
    "eog": re.compile("EOG", re.IGNORECASE),
    "ecg": re.compile("E[CK]G", re.IGNORECASE),
}


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """The signals of a recording, ready for a fit. `unbraid.prepare` makes one."""

    recording: Recording
    picks: list[int]
    """Where the signals are among the recording's channels."""
    highpass: float
    """In hertz; 0 for none."""
    spans: Spans
    survey: Survey
    notes: list[str]
    """What was left out, and why."""
    faulty: Mapping[str, str] = field(default_factory=dict)
    """The channels that were left out for what they hold, each with the reason."""
    scratch: Path | None = None
    n_threads: int | None = None
    track: Tracker = untracked

    @property
    def channels(self) -> list[Channel]:
        return [self.recording.channels[k] for k in self.picks]

    @property
    def channel_names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @property
    def sample_weight(self) -> Array | None:
        """Zero in gaps and bad spans. None if there are none."""
        return self.spans.keywords()["sample_weight"]

    @property
    def breaks(self) -> list[int] | None:
        """The samples at which a further trial or run begins."""
        return self.spans.keywords()["breaks"]

    @cached_property
    def data(self) -> Rows:
        """Samples × signals, as long as the recording: high-passed, and cheap to read again."""
        data = self.treated_alike(self._stored)
        if isinstance(data, np.ndarray) or (
            not self.highpass and self.recording.format == "npy" and not rows.is_small(data)
        ):
            return data
        length = max(rows.block_length(data), 16 * self._filter.reach) if self.highpass else None
        activity = "Filtering" if self.highpass else "Reading"
        return rows.computed_once(self.track(data, activity), self.scratch, length)

    def treated_alike(self, data: Rows) -> Rows:
        """Any signals of the recording's length, filtered as `data` is."""
        if not self.highpass:
            return data
        return filtered(data, self.spans.bounds, self._filter, self.n_threads)

    def references(self) -> dict[str, tuple[str, Rows]]:
        """The recording's EOG and ECG channels by name, each as its kind and its signal."""
        channels = self.recording.channels
        kinds = {
            k: kind
            for k, channel in enumerate(channels)
            for kind, name in REFERENCE_NAMES.items()
            if not channel.bad and (channel.type == kind or name.search(channel.name))
        }
        if not kinds or set(self.picks) <= set(kinds):
            return {}
        signals = rows.columns(self.recording.data, list(kinds))
        stored = rows.computed_once(signals, self.scratch)
        found = Survey.of(self.spans.cut(stored))
        return {
            channels[k].name: (kind, self.treated_alike(rows.columns(stored, [column])))
            for column, (k, kind) in enumerate(kinds.items())
            if found.n_missing[column] + found.n_infinite[column] == 0
        }

    def bad_channels(self) -> list[BadChannel]:
        """The real signals that are flat or noise for most of the recording."""
        if self.data.dtype.kind == "c":
            return []
        return unbraid.find_bad_channels(
            self.data,
            channel_types=[channel.type for channel in self.channels],
            sample_weight=self.sample_weight,
        )

    def without(self, faulty: Mapping[str, str]) -> Prepared:
        """Less the named channels, each with the reason to leave it out."""
        if not faulty:
            return self
        kept = [k for k, name in enumerate(self.channel_names) if name not in faulty]
        picks = [self.picks[k] for k in kept]
        notes = [*self.notes, *(f"Left out ({why}): {name}." for name, why in faulty.items())]
        _require_two(self.recording, picks, notes)
        survey = Survey.of(self.track(rows.columns(self.recording.data, picks), "Reading"))
        spans = usable_spans(self.recording, picks, survey)
        faulty = {**self.faulty, **faulty}
        return replace(self, picks=picks, spans=spans, survey=survey, notes=notes, faulty=faulty)

    def fit(self, **options: Any) -> Model:
        """`unbraid.fit` of the signals, as a model of the unfiltered recording in its own units."""
        options = self._options(options)
        with self._refusing_short():
            model = self._fit(options)
            if model.n_components_ > self._rank:
                model = self._fit(options | {"n_components": self._rank})
        model.rank_ = min(model.rank_, self._rank)
        if self._gains is not None:
            model = conditioning.unscaled(model, self._gains)
        if self.highpass:
            model.mean_ = self.survey.mean
        model.metadata.update(
            matching.facts(self.recording, self.picks, self.spans), highpass=self.highpass
        )
        return model

    def centred(self, model: Any) -> Model:
        """The model for `data`, whose offsets the high-pass has taken away."""
        model = model_of(model)
        return replace(model, mean_=np.zeros_like(model.mean_)) if self.highpass else model

    def set_aside_by(self, model: Model) -> Spans:
        """What the fit left out of its own accord, beyond the gaps and bad spans."""
        return Spans.of(model.left_out_, self.spans.n_samples).without(self.spans.outside)

    def matched(self, model: Model) -> Matched:
        """For a model that `fit` gave, and so needs no checks."""
        return Matched(model, self.recording, self.picks, self.survey)

    def diagnose(self, model: Any, **options: Any) -> Diagnosis:
        """`unbraid.diagnose` on the signals."""
        options = {"n_threads": self.n_threads} | self.spans.keywords() | options
        return unbraid.diagnose(self.centred(model), self.data, **options)

    def stability(self, model: Any, **options: Any) -> Stability:
        """`unbraid.stability` on the signals. Pass the options that `fit` had."""
        options, model = self._options(options), self.centred(model)
        if self._gains is not None:
            model = conditioning.unscaled(model, 1 / self._gains)
        if options.get("constraints"):
            options["constraints"] = [
                replace(entry, r=self.spans.cut(np.asarray(entry.r)[:, None])[:])
                if isinstance(entry, Reference) and np.ndim(entry.r) == 1
                else entry
                for entry in options["constraints"]
            ]
        return unbraid.stability(model, self.spans.cut(self._scaled), **options)

    def _fit(self, options: dict[str, Any]) -> Model:
        keywords: dict[str, Any] = (
            {"channel_names": self.channel_names} | self.spans.keywords() | options
        )
        return unbraid.fit(self._scaled, **keywords)

    def _options(self, given: dict[str, Any]) -> dict[str, Any]:
        options: dict[str, Any] = {"n_threads": self.n_threads} | given
        with self._refusing_short():
            asked, n_channels = options.get("n_components"), len(self.picks)
            if asked is None and self._rank >= self._freedom:
                raise ValueError("too few samples")
            options["n_components"] = conditioning.count_within(self._rank, asked, n_channels)
        if self._gains is not None and options.get("constraints"):
            scaling = np.diag(self._gains)
            options["constraints"] = conditioning.scaled_constraints(
                options["constraints"], scaling
            )
        if self._gains is not None and options.get("initial_components") is not None:
            options["initial_components"] = np.asarray(options["initial_components"]) / self._gains
        return options

    @property
    def _stored(self) -> Rows:
        return rows.columns(self.recording.data, self.picks)

    @cached_property
    def _filter(self) -> _core.HighPass:
        if self.recording.sample_rate is None:
            raise ValueError("a high-pass needs the sample rate; give it with --sample-rate")
        return _core.HighPass(self.highpass, self.recording.sample_rate)

    @cached_property
    def _rank(self) -> int:
        """The most components that the signals have, as far as the fit cannot see it."""
        if not self.highpass:
            return len(self.picks)
        stored = conditioning.stored_excerpt(self._stored, self.spans)
        return conditioning.rank_before_filtering(stored, self.spans.cut(self.data), self.n_threads)

    @property
    def _freedom(self) -> float:
        """A rank this high is set by the number of samples: the filter takes each span's mean."""
        return self.spans.n_inside - len(self.spans.bounds) if self.highpass else np.inf

    @cached_property
    def _gains(self) -> Array | None:
        types = [(channel.type, channel.unit) for channel in self.channels]
        return conditioning.sensor_gains(self.spans.cut(self.data), types, self.n_threads)

    @cached_property
    def _scaled(self) -> Rows:
        data = self.data
        if self._gains is None:
            return data
        gains = self._gains.astype(np.finfo(np.result_type(data.dtype, np.float32)).dtype)
        if isinstance(data, np.ndarray):
            return data * gains
        shape = (data.shape[0], data.shape[1])
        return LazyRows(shape, np.result_type(data.dtype, gains), lambda a, b: data[a:b] * gains)

    @contextmanager
    def _refusing_short(self) -> Iterator[None]:
        """Restates the refusal of short data with the recording's totals."""
        try:
            yield
        except ValueError as error:
            if "too few samples" not in str(error):
                raise
            raise _too_short(self.recording, self.picks, self.spans) from None


def prepare(
    recording: Any,
    *,
    channels: Sequence[str] = (),
    highpass: float | None = None,
    n_threads: int | None = None,
    scratch: Path | None = None,
    track: Tracker = untracked,
) -> Prepared:
    """Choose a recording's signals and samples as the command line does.

    `recording` is an `unbraid.io.Recording`, or MNE's Raw or Epochs. `channels` holds names, types
    or patterns. `highpass` is in hertz: by default 1 for EEG and MEG, and none for other data.
    The filtered copy of a large recording is a nameless file in the folder `scratch`.
    """
    recording = _as_recording(recording)
    picks, notes = choice.pick(recording, [channels] if isinstance(channels, str) else channels)
    _require_two(recording, picks, notes)
    if not recording.good_spans():
        raise ValueError(f"every sample of {_name(recording)} is marked bad")
    recording = matching.held(recording, track)
    survey = Survey.of(track(rows.columns(recording.data, picks), "Reading"))
    spans = usable_spans(recording, picks, survey)
    edge = _edge(recording, picks) if highpass is None else highpass
    prepared = Prepared(recording, picks, edge, spans, survey, notes, {}, scratch, n_threads, track)
    if not channels:
        prepared = prepared.without(_mostly_missing(prepared))
    if np.diff(prepared.spans.bounds).max(initial=0) < 2 and (edge or prepared.spans.n_inside < 2):
        raise _too_short(recording, prepared.picks, prepared.spans)
    return replace(prepared, notes=[*prepared.notes, *_notes_on_samples(prepared)])


def prepare_for(
    fitted: Any, recording: Any, *, n_threads: int | None = None, scratch: Path | None = None
) -> tuple[Prepared, Model]:
    """A recording's signals as a model's own were prepared, and the model for their `data`."""
    found = matching.match(model_of(fitted), _as_recording(recording))
    recording, picks = found.recording, found.picks
    spans = usable_spans(recording, picks, found.survey)
    edge = found.model.metadata.get("highpass") or _edge(recording, picks)
    prepared = Prepared(
        recording, picks, edge, spans, found.survey, list(found.notes), {}, scratch, n_threads
    )
    return prepared, prepared.centred(replace(found.model, mean_=found.survey.mean))


def _as_recording(given: Any) -> Recording:
    if isinstance(given, Recording):
        return given
    if not hasattr(given, "info"):
        raise ValueError(
            f"a recording from unbraid.io.read, or MNE's Raw or Epochs, is needed, "
            f"not {type(given).__name__}"
        )
    return io.from_mne(given)


def _name(recording: Recording) -> str:
    return str(recording.files[0]) if recording.files else "the recording"


def _edge(recording: Recording, picks: Sequence[int]) -> float:
    is_brain = any(recording.channels[k].type in choice.BRAIN_TYPES for k in picks)
    return BRAIN_HIGHPASS_HZ if is_brain and (recording.sample_rate or 0) > 4 else 0.0


def _require_two(recording: Recording, picks: Sequence[int], notes: Sequence[str]) -> None:
    if len(picks) < 2:
        raise ValueError(
            f"at least 2 channels are needed, and {_name(recording)} gives {len(picks)}. "
            f"Several files of one channel each are read as one recording. {' '.join(notes)}"
        )


def _mostly_missing(prepared: Prepared) -> dict[str, str]:
    """The channels that would cost the fit most of the samples that the others have."""
    missing = np.array(prepared.survey.n_missing)
    present = prepared.recording.n_samples - missing
    return {
        name: f"no value in {n / prepared.recording.n_samples:.0%} of the samples"
        for name, n, has in zip(prepared.channel_names, missing, present, strict=True)
        if 2 * has < np.sort(present)[-2]
    }


def _notes_on_samples(prepared: Prepared) -> list[str]:
    recording = prepared.recording
    n_good = Spans.of(recording.good_spans(), recording.n_samples).n_inside
    counts = {"marked bad": recording.n_samples - n_good}
    counts["gaps, where a value is missing"] = n_good - prepared.spans.n_inside
    notes = [f"Left out ({why}): {n:,} sample{'s' * (n > 1)}." for why, n in counts.items() if n]
    if prepared.highpass:
        edge = f"{prepared.highpass:g} Hz"
        notes.append(f"Worked on a copy high-passed at {edge} (--highpass changes that).")
    return notes


def _too_short(recording: Recording, picks: Sequence[int], spans: Spans) -> ValueError:
    details = [f"{len(recording.trials)} trials"] if recording.trials else []
    if spans.n_inside < recording.n_samples:
        details.append(f"{spans.n_inside} of the samples are neither gaps nor marked bad")
    return ValueError(
        f"{_name(recording)} is too short, with too few samples to fit: it has {len(picks)} "
        f"channels and {recording.n_samples} samples{f' ({listing(details)})' if details else ''}, "
        "and needs many more samples than channels"
        + "; if its axes are swapped, give --layout"
        * (not recording.named)
    )
