"""EEGLAB's data sets, which are MAT files, with the samples inside or in an `.fdt` file."""

from unbraid.io.formats.eeglab.reader import read
from unbraid.io.formats.eeglab.writer import write

__all__ = ["read", "write"]
