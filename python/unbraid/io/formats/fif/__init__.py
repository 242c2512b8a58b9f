"""FIF, continuous or in epochs, through MNE."""

from unbraid.io.formats.fif.reader import read
from unbraid.io.formats.fif.writer import write

__all__ = ["read", "write"]
