"""The scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sklearn.exceptions
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from unbraid import _fit
from unbraid._atomic import PathLike
from unbraid._model import Model
from unbraid._room_estimator import ConvolutiveICA
from unbraid._room_model import load_model
from unbraid._samples import Array, Data, as_samples, column_names
from unbraid._transformer import ModelTransformer, OfModel, ProgressPrinter


class ConvergenceWarning(_fit.ConvergenceWarning, sklearn.exceptions.ConvergenceWarning):
    """Caught by a filter for either package's warning."""


class ICA(ModelTransformer[Model]):
    """Independent component analysis of samples x channels, real or complex.

    Parameters
    ----------
    n_components : None, int, float or "mdl"
        The numerical rank, a count, a share of variance, or the sources above the noise floor.
        With constraints, the dimension of the space searched.
    method : str
        "unified", "adaptive", "nlexp", "jade", "jade-ae", "fastica", "infomax", "sobi" or
        "temporal". "auto" is "unified", or "jade-ae" when there are constraints.
    constraints : list or None
        One component an entry: something from `unbraid.constraints`, or None for any source.
    max_iter, tol : int, float or None
        None is the method's own default.
    method_params : dict or None
        The method's own options.
    n_threads : int or None
        None is OpenMP's default. The result does not depend on it.
    random_state : int, NumPy generator or None
        None is a fixed seed: a rerun gives the same answer.
    verbose : bool
        Print progress to standard error.

    A fit sets `model_`, an `unbraid.Model`, whose attributes are also the estimator's.
    """

    components_ = OfModel[Array]()
    mixing_ = OfModel[Array]()
    mean_ = OfModel[Array]()
    explained_variance_ratio_ = OfModel[Array]()
    history_ = OfModel[Array]()
    n_components_ = OfModel[int]()
    n_iter_ = OfModel[int]()
    n_samples_ = OfModel[int]()
    rank_ = OfModel[int]()
    converged_ = OfModel[bool]()
    method_ = OfModel[str]()
    stop_reason_ = OfModel[str]()
    compromises_ = OfModel[list[int]]()
    left_out_ = OfModel[Array]()
    source_models_ = OfModel[list[str]]()
    channel_names_ = OfModel[list[str] | None]()
    metadata = OfModel[dict[str, Any]]()

    def __init__(
        self,
        n_components: _fit.ComponentCount = None,
        method: str = "auto",
        constraints: Sequence[Any] | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        method_params: dict[str, Any] | None = None,
        n_threads: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.constraints = constraints
        self.max_iter = max_iter
        self.tol = tol
        self.method_params = method_params
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    def fit_options(self) -> dict[str, Any]:
        """The parameters as keywords of `unbraid.fit`."""
        options = {name: getattr(self, name) for name in _FIT_OPTIONS}
        return options | {"random_state": _seed(self.random_state)}

    def fit(
        self,
        X: Data,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        breaks: ArrayLike | None = None,
    ) -> "ICA":
        """Find the sources of `X`. `y` is ignored.

        `sample_weight` says how much each sample counts. A weight of zero leaves the sample out,
        whatever it holds, and makes a break there. `breaks` lists the samples at which a new run or
        trial begins: no filter or frame reaches across one. So does each recording of a list.
        """
        samples = as_samples(X)
        if 0 in samples.shape or samples.shape[0] == 1:
            check_array(np.empty(samples.shape), ensure_min_samples=2, estimator=self)
        options = self.fit_options() | _fit.timeline_options(X, sample_weight, breaks)
        options["progress"] = ProgressPrinter() if self.verbose else None
        self.model_ = _fit.fit_model(samples, options, column_names(X), ConvergenceWarning)
        self._check_features(X, samples, reset=True)
        return self

    def inverse_transform(self, X: Data, *, out: Any = None) -> Any:
        """The channels that the sources `X` add up to."""
        return self._fitted().inverse_transform(X, out=out, n_threads=self.n_threads)

    def diagnose(self, X: Data, **options: Any) -> Any:
        """How far each source can be trusted. See `Model.diagnose`."""
        samples = self._checked(X)
        return self.model_.diagnose(samples, **{"n_threads": self.n_threads} | options)

    def to_eeglab(self, path: PathLike, unit: str | None = None) -> None:
        """Write the matrices for EEGLAB. See `Model.to_eeglab`."""
        self._fitted().to_eeglab(path, unit)


_FIT_OPTIONS = (
    "n_components",
    "method",
    "constraints",
    "max_iter",
    "tol",
    "method_params",
    "n_threads",
)


def load(path: PathLike) -> Any:
    """The fitted estimator in a model file: an `ICA`, or a room's `ConvolutiveICA`."""
    model = load_model(path)
    ica: ModelTransformer[Any]
    if isinstance(model, Model):
        ica = ICA(n_components=model.n_components_, method=model.method_)
    else:
        ica = ConvolutiveICA(model.n_components_, model.sample_rate_, model.dereverberate_)
    ica.model_ = model
    ica.n_features_in_ = model.n_channels_
    # A recording's model has names too, but gets plain arrays, of which scikit-learn would warn.
    if model.channel_names_ is not None and "channel_types" not in model.metadata:
        ica.feature_names_in_ = np.array(model.channel_names_, dtype=object)
    return ica


def _seed(random_state: Any) -> Any:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return random_state
