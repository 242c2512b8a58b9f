"""The annotations of EDF+. edfio's parser needs the whole of a BDF file, and refuses Latin-1."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import numpy as np

from unbraid.io import rows
from unbraid.io.formats.edf.records import Records
from unbraid.io.recording import BOUNDARY, Event

TIMED_TEXTS = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\0]*)")
"""An onset, a duration, and texts that each end in 0x14."""


def read(
    records: Records, per_record: int, rate: float, names: Collection[str]
) -> tuple[list[Event], float]:
    """The events, and the seconds from the header's start time to the first sample."""
    clock, marks = np.arange(records.count) * records.header.record_seconds, []
    for record, lists in enumerate(_lists_by_record(records)):
        if lists and not lists[0][2].partition(b"\x14")[0]:  # An empty text times the record.
            clock[record] = float(lists[0][0])
        for onset, duration, texts in lists:
            marks += [(onset, duration, text) for text in texts.split(b"\x14") if text]
    start = float(clock[0])
    onsets = (clock - start) * rate
    # In EDF+D the clock runs on between records, and the pauses are closed here.
    has_pauses = records.header.parsed.reserved[3:5] == "+D"
    pauses = np.flatnonzero(np.diff(onsets) > per_record + 0.5) + 1 if has_pauses else ()

    def sample_at(seconds: float) -> float:
        sample = (seconds - start) * rate
        if not has_pauses:
            return sample
        record = max(0, int(np.searchsorted(onsets, sample, "right")) - 1)
        return float(record * per_record + min(sample - onsets[record], per_record))

    events = [Event(int(record) * per_record, 0, BOUNDARY) for record in pauses]
    for onset, duration, content in marks:
        first, last = sample_at(float(onset)), sample_at(float(onset) + float(duration or 0))
        text = _decoded(content)
        general, _, channel = text.rpartition("@@")  # How MNE ties an annotation to a channel.
        text, channels = (general, (channel,)) if general and channel in names else (text, ())
        events.append(Event(first, last - first, text, channels))
    return sorted(events, key=lambda event: event.start), start


def _lists_by_record(records: Records) -> Iterator[list[tuple[bytes, bytes, bytes]]]:
    header = records.header
    parts = [part for place, part in enumerate(header.parts) if header.holds_marks(place)]
    step = max(1, rows.BLOCK_BYTES // header.record_bytes)
    for first in range(0, records.count if parts else 0, step):
        block = records.read(first, min(step, records.count - first))
        for record in np.hstack([block[:, part].view(np.uint8) for part in parts]):
            yield TIMED_TEXTS.findall(record.tobytes())


def _decoded(text: bytes) -> str:
    """The standard asks for UTF-8, and many recorders write Latin-1."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")
