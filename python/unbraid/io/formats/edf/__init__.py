"""EDF and BDF. edfio parses and makes headers. It cannot stream, so records are handled here."""

from unbraid.io.formats.edf.reader import read
from unbraid.io.formats.edf.writer import write

__all__ = ["read", "write"]
