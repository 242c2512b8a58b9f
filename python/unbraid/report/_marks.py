"""Hints that a component is an artefact: it follows an EOG or ECG channel, or carries hum."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unbraid.report._survey import Survey

# Where each artefact has its power, in hertz. Drift and noise outside would dilute a correlation.
BANDS = {"eog": (1.0, 10.0), "ecg": (5.0, 30.0)}
# Any component this close to a reference is marked; the closest one needs less.
CLEAR_CORRELATION = 0.5
BEST_CORRELATION = 0.3
# An electrode above the eyes also records the brain, so it must be followed more closely.
STAND_IN_CORRELATION = 0.6
MAINS_HZ = (50, 60)
HUM_SHARE = 0.2


@dataclass(frozen=True)
class Mark:
    kind: str  # "eog", "ecg" or "hum"
    label: str
    evidence: str


@dataclass(frozen=True)
class Reference:
    name: str
    kind: str
    signal: Any  # row-sliceable, or the index of a fitted channel
    stands_in: bool = False


def gather_references(
    given: Mapping[str, tuple[str, Any]], channel_names: Sequence[str]
) -> list[Reference]:
    """Those given, fitted channels named EOG or ECG, and failing an EOG, frontal electrodes."""
    references = []
    for name, (kind, signal) in given.items():
        if kind.lower() not in BANDS:
            raise ValueError(f"reference {name!r} is of kind {kind!r}; use 'eog' or 'ecg'")
        if np.shape(signal)[1:] not in ((), (1,)) or not np.shape(signal):
            raise ValueError(f"reference {name!r} has shape {np.shape(signal)}; give one signal")
        references.append(Reference(str(name), kind.lower(), signal))
    for index, name in enumerate(channel_names):
        found = re.search(r"(?<![a-z])[hvlr]?e([ock])g(?![a-z]{2})", name.lower())
        if found and name not in given:
            references.append(Reference(name, "eog" if found[1] == "o" else "ecg", index))
    if all(reference.kind != "eog" for reference in references):
        references += [
            Reference(name, "eog", index, stands_in=True)
            for index, name in enumerate(channel_names)
            if re.search(r"\bfp[z12]\b", name.lower())
        ]
    return references


def find_marks(survey: Survey, references: Sequence[Reference]) -> list[list[Mark]]:
    """Each component's marks, at most one of a kind."""
    marks: list[dict[str, Mark]] = [{} for _ in survey.power]
    matches = []
    for index, reference in enumerate(references):
        correlation = _correlations(survey, index, reference.kind)
        if reference.stands_in:
            marked = correlation >= STAND_IN_CORRELATION
        else:
            marked = correlation >= np.clip(correlation.max(), BEST_CORRELATION, CLEAR_CORRELATION)
        matches += [(correlation[k], k, reference) for k in np.flatnonzero(marked)]
    for value, component, reference in sorted(matches, key=lambda match: match[0]):
        label = "eyes" if reference.kind == "eog" else "heart"
        evidence = f"correlates {value:.2f} with {reference.name}"
        marks[component][reference.kind] = Mark(reference.kind, label, evidence)

    if survey.sample_rate is not None and not survey.is_complex:
        shares = np.array([_hum_shares(survey, mains) for mains in MAINS_HZ])
        for component in np.flatnonzero(shares.max(axis=0) >= HUM_SHARE):
            mains = MAINS_HZ[shares[:, component].argmax()]
            evidence = f"{shares[:, component].max():.0%} of its power is {mains} Hz hum"
            marks[component]["hum"] = Mark("hum", "mains", evidence)
    return [list(found.values()) for found in marks]


def _correlations(survey: Survey, index: int, kind: str) -> Any:
    low, high = BANDS[kind]
    band = (survey.frequencies >= low) & (survey.frequencies <= high)
    if survey.sample_rate is None or not band.any():
        band = survey.frequencies != 0
    scale = np.sqrt(survey.power[:, band].sum(axis=1) * survey.reference_power[index, band].sum())
    cross = np.abs(survey.cross_power[index][:, band].sum(axis=1))
    return np.divide(cross, scale, out=np.zeros_like(cross), where=scale > 0)


def _hum_shares(survey: Survey, mains: float) -> Any:
    """The share of power in lines at the mains frequency and its first harmonics."""
    # A Hann window spreads a line over two bins each way; the grid drifts by less than a hertz.
    width = max(2 * survey.frequencies[1], 1.0)
    excess = np.zeros(len(survey.power))
    if width > 6:  # too coarse to tell 50 Hz from 60
        return excess
    for harmonic in (1, 2, 3):
        distance = np.abs(survey.frequencies - harmonic * mains)
        line, beside = distance < width, (distance >= width) & (distance < 4 * width)
        if not (line.any() and beside.any()):
            break
        floor = np.median(survey.power[:, beside], axis=1) * line.sum()
        power = survey.power[:, line].sum(axis=1)
        # Without the fundamental, a tone at 100 or 120 Hz is just a tone.
        counts = (power > 3 * floor) & ((excess > 0) | (harmonic == 1))
        excess += np.where(counts, power - floor, 0)
    return excess / np.maximum(survey.power.sum(axis=1), np.finfo(float).tiny)
