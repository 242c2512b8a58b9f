"""The scikit-learn transformer."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import sklearn.exceptions
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from unbraid import _fit
from unbraid._atomic import PathLike
from unbraid._model import Model
from unbraid._samples import Array, Data, Reader, as_samples, column_names

_Value = TypeVar("_Value")


class ConvergenceWarning(_fit.ConvergenceWarning, sklearn.exceptions.ConvergenceWarning):
    """Caught by a filter for either package's warning."""


class _OfModel(Generic[_Value]):
    """An attribute that lives in `model_`, so that the two cannot disagree."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, ica: "ICA | None", owner: type) -> _Value:
        if ica is None:
            return self  # type: ignore[return-value]
        return getattr(ica._fitted(), self.name)

    def __set__(self, ica: "ICA", value: _Value) -> None:
        setattr(ica.model_, self.name, value)


class ICA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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

    components_ = _OfModel[Array]()
    mixing_ = _OfModel[Array]()
    mean_ = _OfModel[Array]()
    explained_variance_ratio_ = _OfModel[Array]()
    history_ = _OfModel[Array]()
    n_components_ = _OfModel[int]()
    n_iter_ = _OfModel[int]()
    n_samples_ = _OfModel[int]()
    rank_ = _OfModel[int]()
    converged_ = _OfModel[bool]()
    method_ = _OfModel[str]()
    stop_reason_ = _OfModel[str]()
    compromises_ = _OfModel[list[int]]()
    left_out_ = _OfModel[Array]()
    source_models_ = _OfModel[list[str]]()
    channel_names_ = _OfModel[list[str] | None]()
    metadata = _OfModel[dict[str, Any]]()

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
        options["progress"] = _ProgressPrinter() if self.verbose else None
        self.model_ = _fit.fit_model(samples, options, column_names(X), ConvergenceWarning)
        self._check_features(X, samples, reset=True)
        return self

    def transform(self, X: Data, *, out: Any = None) -> Any:
        """The sources, samples x components. See `Model.transform` for `out`."""
        samples = self._checked(X)
        return self.model_.transform(samples, out=out, n_threads=self.n_threads)

    def inverse_transform(self, X: Data, *, out: Any = None) -> Any:
        """The channels that the sources `X` add up to."""
        return self._fitted().inverse_transform(X, out=out, n_threads=self.n_threads)

    def remove(self, X: Data, components: Iterable[int], *, out: Any = None) -> Any:
        """`X` less the listed components. What lies outside them is kept."""
        samples = self._checked(X)
        return self.model_.remove(samples, components, out=out, n_threads=self.n_threads)

    def diagnose(self, X: Data, **options: Any) -> Any:
        """How far each source can be trusted. See `Model.diagnose`."""
        samples = self._checked(X)
        return self.model_.diagnose(samples, **{"n_threads": self.n_threads} | options)

    def save(self, path: PathLike) -> None:
        """Write the model file, which `unbraid.load` and the command line read."""
        self._fitted().save(path)

    def to_eeglab(self, path: PathLike, unit: str | None = None) -> None:
        """Write the matrices for EEGLAB. See `Model.to_eeglab`."""
        self._fitted().to_eeglab(path, unit)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.model_

    def _checked(self, X: Data) -> Array | Reader:
        model = self._fitted()
        samples = as_samples(X)
        self._check_features(X, samples, reset=False)
        model.check_channel_names(X)
        return samples

    def _check_features(self, X: Data, samples: Array | Reader, reset: bool) -> None:
        n_channels = samples.shape[1]
        if reset:
            self.n_features_in_ = n_channels
        has_columns = hasattr(X, "columns")
        # Only where it can have something to say: on small data it takes longer than the fit.
        if has_columns or "feature_names_in_" in vars(self) or n_channels != self.n_features_in_:
            described = X if has_columns else np.empty((1, n_channels))
            validate_data(self, described, reset=reset, skip_check_array=True)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


_FIT_OPTIONS = (
    "n_components",
    "method",
    "constraints",
    "max_iter",
    "tol",
    "method_params",
    "n_threads",
)


def load(path: PathLike) -> ICA:
    """The fitted estimator in a model file."""
    model = Model.load(path)
    ica = ICA(n_components=model.n_components_, method=model.method_)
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


class _ProgressPrinter:
    """Prints each step once; the library reports long steps several times."""

    last: tuple[str, int] | None = None

    def __call__(self, stage: str, iteration: int, change: float) -> None:
        if (stage, iteration) != self.last:
            detail = f", iteration {iteration}, change {change:.3g}" if iteration else ""
            print(f"unbraid: {stage}{detail}", file=sys.stderr)
        self.last = (stage, iteration)
