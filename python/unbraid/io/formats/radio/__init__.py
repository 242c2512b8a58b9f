"""SigMF recordings and archives."""

from unbraid.io.formats.radio.reader import read

__all__ = ["read"]
