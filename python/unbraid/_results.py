"""What the results of the independence test, the diagnosis and stability share."""

import math
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Result:
    """Prints in plain words."""

    _text: str = field(repr=False, kw_only=True)

    def __str__(self) -> str:
        return self._text

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them: lists for arrays, None for NaN and infinity."""
        return dict(_plain(self))


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value) if each.repr}
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
