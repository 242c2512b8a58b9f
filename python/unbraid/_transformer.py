"""What the scikit-learn transformers share."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unbraid._atomic import PathLike
from unbraid._samples import Array, Data, Reader, as_samples

if TYPE_CHECKING:
    from unbraid._model import Model
    from unbraid._room_model import ConvolutiveModel

_Value = TypeVar("_Value")
_Model = TypeVar("_Model", bound="Model | ConvolutiveModel")


class OfModel(Generic[_Value]):
    """An attribute that lives in `model_`, so that the two cannot disagree."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, ica: "ModelTransformer[Any] | None", owner: type) -> _Value:
        if ica is None:
            return self  # type: ignore[return-value]
        return getattr(ica._fitted(), self.name)

    def __set__(self, ica: "ModelTransformer[Any]", value: _Value) -> None:
        setattr(ica.model_, self.name, value)


class ModelTransformer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, Generic[_Model]
):
    """A transformer whose fit sets `model_`."""

    model_: _Model
    n_threads: int | None

    def transform(self, X: Data, *, out: Any = None) -> Any:
        """The sources, samples x components. See `Model.transform` for `out`."""
        samples = self._checked(X)
        return self.model_.transform(samples, out=out, n_threads=self.n_threads)

    def remove(self, X: Data, components: Iterable[int], *, out: Any = None) -> Any:
        """`X` less the listed components. What lies outside them is kept."""
        samples = self._checked(X)
        return self.model_.remove(samples, components, out=out, n_threads=self.n_threads)

    def save(self, path: PathLike) -> None:
        """Write the model file, which `unbraid.load` and the command line read."""
        self._fitted().save(path)

    def _fitted(self) -> _Model:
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
        return self._fitted().n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ProgressPrinter:
    """Prints each step once; the library reports long steps several times."""

    last: tuple[str, int] | None = None

    def __call__(self, stage: str, iteration: int, change: float) -> None:
        if (stage, iteration) != self.last:
            detail = f", iteration {iteration}, change {change:.3g}" if iteration else ""
            print(f"unbraid: {stage}{detail}", file=sys.stderr)
        self.last = (stage, iteration)
