"""What the results of the independence test, the diagnosis and stability share."""

import math
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Result:
    """Prints in plain words."""

    _text: str = field(repr=False, kw_only=True)

    def __str__(self) -> str:
        return self._text

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them: lists for arrays, None for NaN and infinity."""
        return dict(as_json(self))


def as_json(value: Any) -> Any:
    """As strict JSON holds it: lists for arrays, and None for what is not finite."""
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value) if each.repr}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
