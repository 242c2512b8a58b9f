"""Independent component analysis that is fast, accurate, and says how far to trust each source."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# At once, since threadpoolctl can limit only a library that is loaded.
from unbraid import _core

# Names load on first use, so that `import unbraid` does not wait for NumPy or scikit-learn.
if TYPE_CHECKING:
    from unbraid._array import LinearArray as LinearArray
    from unbraid._bad_channels import BadChannel as BadChannel
    from unbraid._bad_channels import find_bad_channels as find_bad_channels
    from unbraid._diagnosis import Diagnosis as Diagnosis
    from unbraid._diagnosis import Finding as Finding
    from unbraid._diagnosis import diagnose as diagnose
    from unbraid._estimator import ICA as ICA
    from unbraid._estimator import load as load
    from unbraid._fit import ConvergenceWarning as ConvergenceWarning
    from unbraid._fit import fit as fit
    from unbraid._fit import numerical_rank as numerical_rank
    from unbraid._independence import IndependenceTest as IndependenceTest
    from unbraid._independence import independence_test as independence_test
    from unbraid._labels import Labels as Labels
    from unbraid._labels import label as label
    from unbraid._model import Model as Model
    from unbraid._preparation import Prepared as Prepared
    from unbraid._preparation import prepare as prepare
    from unbraid._room_estimator import ConvolutiveICA as ConvolutiveICA
    from unbraid._room_model import ConvolutiveModel as ConvolutiveModel
    from unbraid._stability import Stability as Stability
    from unbraid._stability import stability as stability

__version__: str = _core.__version__  # type: ignore[attr-defined]

_MODULE_OF = {
    "BadChannel": "_bad_channels",
    "ConvergenceWarning": "_fit",
    "ConvolutiveICA": "_room_estimator",
    "ConvolutiveModel": "_room_model",
    "Diagnosis": "_diagnosis",
    "Finding": "_diagnosis",
    "ICA": "_estimator",
    "Labels": "_labels",
    "LinearArray": "_array",
    "IndependenceTest": "_independence",
    "Model": "_model",
    "Prepared": "_preparation",
    "Stability": "_stability",
    "diagnose": "_diagnosis",
    "find_bad_channels": "_bad_channels",
    "fit": "_fit",
    "independence_test": "_independence",
    "label": "_labels",
    "load": "_estimator",
    "numerical_rank": "_fit",
    "prepare": "_preparation",
    "stability": "_stability",
}
_SUBMODULES = ("compat", "constraints", "io", "metrics", "mne", "report")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"unbraid.{name}")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'unbraid' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"unbraid.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, *_SUBMODULES, "__version__"])
