"""What SigMF's metadata says of its samples.

The sigmf package is asked only for the sample type: it reads the headers between captures as
samples, and keeps one recording of an archive.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from sigmf.sigmffile import dtype_info

from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import BOUNDARY, Event

START = "core:sample_start"


class Metadata:
    def __init__(self, content: bytes) -> None:
        self.content, parsed = content, json.loads(content)
        self.general: dict[str, Any] = parsed["global"]
        self.rate: float | None = self.general.get("core:sample_rate")
        self.captures = parsed.get("captures") or [{START: 0}]
        self.annotations = parsed.get("annotations") or []
        self.starts = [0, *self._starts(self.captures)[1:]]

    @property
    def date(self) -> datetime | None:
        return _time(self.captures[0])[0]

    def parts(self, file: SourceFile, offset: int, size: int) -> list[Stored]:
        """The samples between the headers, in the `size` bytes from `offset` on."""
        coding, width = self._coding(), self.general.get("core:num_channels", 1)
        row_bytes = width * coding.number.itemsize
        headers = [capture.get("core:header_bytes", 0) for capture in self.captures]
        total, rest = divmod(
            size - sum(headers) - self.general.get("core:trailing_bytes", 0), row_bytes
        )
        if rest or total < self.starts[-1]:
            raise ValueError("it is truncated: its data ends within a sample or before a capture")
        parts = []
        for header, (start, stop) in zip(headers, pairwise([*self.starts, total]), strict=True):
            parts.append(Stored(file, offset + header, (stop - start, width), coding))
            offset = parts[-1].end
        return parts

    def events(self, n_samples: int) -> list[Event]:
        pairs = zip(pairwise(self.captures), self.starts[1:], strict=True)
        events = [Event(start, 0, BOUNDARY) for pair, start in pairs if self._jumps(*pair)]
        ends = [*self.starts[1:], n_samples]
        for entry, start in zip(self.annotations, self._starts(self.annotations), strict=True):
            # Without a count, it lasts to the end of its capture.
            count = entry.get(
                "core:sample_count", ends[bisect_right(self.starts, start) - 1] - start
            )
            if start + max(count, 0) > n_samples:
                raise ValueError("it is truncated: its data ends before its last annotation")
            events.append(
                Event(start, count, entry.get("core:label") or entry.get("core:comment", ""))
            )
        return sorted(events, key=lambda event: event.start)

    def _starts(self, entries: list[dict[str, Any]]) -> list[int]:
        """Indices count from `core:offset`. Some writers ignore that, and then lie below it."""
        starts, offset = [entry[START] for entry in entries], self.general.get("core:offset", 0)
        return [start - offset for start in starts] if min(starts, default=0) >= offset else starts

    def _jumps(self, before: dict[str, Any], after: dict[str, Any]) -> bool:
        """Whether samples were lost between two captures, or the receiver was tuned anew."""
        count = after[START] - before[START]
        first, second = (c.get("core:global_index", c[START]) for c in (before, after))
        frequencies = {c["core:frequency"] for c in (before, after) if "core:frequency" in c}
        if second - first != count or len(frequencies) > 1:
            return True
        (earlier, step), (later, other_step) = _time(before), _time(after)
        if not (earlier and later and self.rate):
            return False
        error = abs((later - earlier).total_seconds() - count / self.rate)
        return error > max(0.5 / self.rate, min(step, other_step))

    def _coding(self) -> Coding:
        """Integers are scaled to a full scale of ±1."""
        info = dtype_info(self.general["core:datatype"])
        if not info["is_fixedpoint"]:
            return Coding(np.dtype(info["memmap_map_type"]))
        part, half = info["component_dtype"], 2 ** (8 * info["component_size"] - 1)
        real = np.dtype(np.float32 if part.itemsize < 4 else np.float64)
        if not info["is_complex"]:
            return Coding(part, 1 / half, half * info["is_unsigned"], real)
        pair = np.dtype([("real", part), ("imag", part)])
        return Coding(
            pair, 1 / half, half * info["is_unsigned"], np.result_type(real, np.complex64)
        )


def _time(capture: dict[str, Any]) -> tuple[datetime | None, float]:
    """A capture's time, and the seconds that its last digit stands for."""
    text = capture.get("core:datetime", "")
    try:
        return datetime.fromisoformat(text), 10.0 ** -len("".join(re.findall(r"\.(\d{1,6})", text)))
    except ValueError:
        return None, 0.0
