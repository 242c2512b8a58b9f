"""WAV, FLAC, MP3 and their kin, through libsndfile."""

from unbraid.io.formats.sound.reader import read
from unbraid.io.formats.sound.writer import write

__all__ = ["read", "write"]
