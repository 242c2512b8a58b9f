"""Which channels are signals to separate."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from unbraid.io.recording import Channel, Recording, listing

BRAIN_TYPES = frozenset({"eeg", "mag", "grad", "seeg", "ecog", "dbs", "csd"})
NOT_SIGNALS = {
    "time": "time",
    "index": "counters",
    "stim": "triggers",
    "label": "labels or states",
    "quality": "contact quality or battery",
    "motion": "motion sensors",
    "auxiliary": "auxiliary",
    "constant": "constant",
}
"""The types of bookkeeping, and each one's words in a note."""
TYPE_GROUPS = {"meg": ("mag", "grad")}


def pick(recording: Recording, wanted: Sequence[str] = ()) -> tuple[list[int], list[str]]:
    """The channels to fit, and notes on the rest.

    Each entry of `wanted` is a name, a type or a pattern such as "EEG 0*". Without any, the
    choice is the EEG and MEG channels if there are some, and otherwise every signal.
    """
    channels = recording.channels
    if wanted:
        picks = list(dict.fromkeys(k for entry in wanted for k in _matching(recording, entry)))
        skipped = [c.name for k, c in enumerate(channels) if c.bad and k not in picks]
        return picks, [f"Left out (marked bad): {listing(skipped)}."] if skipped else []
    has_brain = sum(channel.type in BRAIN_TYPES for channel in channels) > 1
    picks, left_out = [], dict[str, list[str]]()
    for k, channel in enumerate(channels):
        if reason := _reason_to_skip(channel, has_brain):
            left_out.setdefault(reason, []).append(channel.name)
        else:
            picks.append(k)
    return picks, [f"Left out ({why}): {listing(names)}." for why, names in left_out.items()]


def find(recording: Recording, name: str) -> int:
    """The channel of this name. Case is ignored where that leaves only one."""
    names = recording.channel_names
    if name in names:
        return names.index(name)
    folded = [other.casefold() for other in names]
    if folded.count(name.casefold()) == 1:
        return folded.index(name.casefold())
    if rate := recording.other_rates.get(name):
        raise ValueError(
            f"{name} is sampled at {rate:g} Hz and the other channels at "
            f"{recording.sample_rate:g} Hz; resample them to one rate first"
        )
    close = [names[folded.index(match)] for match in get_close_matches(name.casefold(), folded)]
    hint = f"did you mean {' or '.join(close)}?" if close else f"there are {listing(names)}"
    raise ValueError(f"no channel is called {name!r}; {hint}")


def _matching(recording: Recording, entry: str) -> list[int]:
    if entry in recording.channel_names:
        return [find(recording, entry)]
    types = TYPE_GROUPS.get(entry.lower(), (entry.lower(),))
    is_pattern = any(sign in entry for sign in "*?[")
    matches = [
        k
        for k, channel in enumerate(recording.channels)
        if channel.type in types or (is_pattern and fnmatchcase(channel.name, entry))
    ]
    # "*" means the signals, but "Accel*" what it says.
    matches = [k for k in matches if recording.channels[k].type not in NOT_SIGNALS] or matches
    return (
        [k for k in matches if not recording.channels[k].bad]
        if matches
        else [find(recording, entry)]
    )


def _reason_to_skip(channel: Channel, has_brain: bool) -> str | None:
    if channel.type in NOT_SIGNALS:
        return NOT_SIGNALS[channel.type]
    if channel.bad:
        return "marked bad"
    if has_brain and channel.type not in BRAIN_TYPES:
        return f"type {channel.type}, not EEG or MEG"
    return None
