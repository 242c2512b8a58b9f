"""The one way from a recording to a fit, and from a model back to a recording."""

from unbraid._preparation.matching import Matched, match
from unbraid._preparation.prepared import Prepared, prepare, prepare_for

__all__ = ["Matched", "Prepared", "match", "prepare", "prepare_for"]
