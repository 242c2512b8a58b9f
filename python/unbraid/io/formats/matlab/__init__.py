"""MATLAB's files, of versions 4 to 7.3."""

from unbraid.io.formats.matlab.reader import read
from unbraid.io.formats.matlab.writer import write

__all__ = ["read", "write"]
