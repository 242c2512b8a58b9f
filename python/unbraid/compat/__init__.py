"""scikit-learn's and python-picard's interfaces, on unbraid's solvers."""

from unbraid.compat._fastica import FastICA, fastica
from unbraid.compat._picard import picard

__all__ = ["FastICA", "fastica", "picard"]
