"""BrainVision's header, marker and data files: read through MNE, and written through pybv."""

from unbraid.io.formats.brainvision.reader import read
from unbraid.io.formats.brainvision.writer import write

__all__ = ["read", "write"]
