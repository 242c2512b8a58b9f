"""`--remove` and `--keep`, as a list of components."""

from __future__ import annotations

import re
from dataclasses import dataclass

from unbraid._labels import NAMES, Labels

AUTO = "auto"
NUMBERS = re.compile(r"(?:ic)?(\d+)(?:-(?:ic)?(\d+))?")


@dataclass(frozen=True)
class Choice:
    """Components by number and by label."""

    ranges: list[range]
    labels: list[str]

    @classmethod
    def parse(cls, option: str, text: str) -> Choice:
        words = {name.replace(" ", "-"): name for name in (AUTO, *NAMES)}
        joined = re.sub(r"channel[ _]noise", "channel-noise", text.lower())
        ranges, labels = [], []
        for entry in joined.replace(",", " ").split():
            found = NUMBERS.fullmatch(entry)
            if entry in words:
                labels.append(words[entry])
            elif found and int(found[1]) <= int(found[2] or found[1]):
                ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1))
            else:
                raise ValueError(
                    f"{option} takes numbers and ranges, such as 0,3,5-8, and the words "
                    f"{', '.join(words)}; not {entry!r}"
                )
        return cls(ranges, labels)

    def numbered(self, n_components: int) -> set[int]:
        if (last := max((each[-1] for each in self.ranges), default=0)) >= n_components:
            raise ValueError(
                f"there is no component {last}: the model's are 0 to {n_components - 1}"
            )
        return {k for each in self.ranges for k in each}


@dataclass(frozen=True)
class Selection:
    remove: Choice | None
    """None for all components."""
    keep: Choice

    @classmethod
    def parse(cls, remove: str | None, keep: str | None) -> Selection:
        if remove is None and keep is None:
            raise ValueError("say what to take out: --remove auto, --remove LIST or --keep LIST")
        kept = Choice.parse("--keep", keep or "")
        if AUTO in kept.labels or (remove is None and not kept.labels + kept.ranges):
            raise ValueError("--keep takes components or their labels, such as 4,6 or brain")
        return cls(None if remove is None else Choice.parse("--remove", remove), kept)

    @property
    def needs_labels(self) -> bool:
        return bool(self.keep.labels or (self.remove and self.remove.labels))

    def components(self, n_components: int, labels: Labels | None) -> list[int]:
        """Those to remove. A label removes only what is beyond doubt, but keeps all it names."""
        kept = self.keep.numbered(n_components)
        removed = self.remove.numbered(n_components) if self.remove else set(range(n_components))
        if labels is not None:
            kept |= {k for k, name in enumerate(labels.names) if name in self.keep.labels}
            for name in self.remove.labels if self.remove else ():
                removed |= set(labels.artefacts if name == AUTO else labels.of(name))
        return sorted(removed - kept)
