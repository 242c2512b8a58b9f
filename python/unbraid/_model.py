"""The fitted model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import unbraid
from unbraid import _core
from unbraid._atomic import PathLike
from unbraid._model_file import read_model_fields, write_eeglab, write_model
from unbraid._readers import RemoteReader
from unbraid._samples import Array, Data, as_samples, column_names
from unbraid._streaming import RowMap, map_rows

if TYPE_CHECKING:
    from unbraid._diagnosis import Diagnosis


@dataclass(eq=False, repr=False)
class Model:
    """A separation. Sources are `(X - mean_) @ components_.T`; `mixing_` holds their patterns."""

    components_: Array
    mixing_: Array
    mean_: Array
    explained_variance_ratio_: Array
    method_: str
    rank_: int
    n_samples_: int
    stop_reason_: str
    history_: Array
    compromises_: list[int] = field(default_factory=list)
    channel_names_: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    left_out_: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))
    source_models_: list[str] = field(default_factory=list)

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    @property
    def n_channels_(self) -> int:
        return len(self.mean_)

    @property
    def n_iter_(self) -> int:
        return len(self.history_)

    @property
    def converged_(self) -> bool:
        return self.stop_reason_ != "max_iter"

    def transform(self, X: Data, *, out: Any = None, n_threads: int | None = None) -> Any:
        """The sources, samples x components, in the precision of `X`; lazy if `X` is a Dask array.

        `out` receives them a block at a time: an array, an HDF5 or Zarr data set, or a path. Its
        ending names the format; the file is written whole or not at all, and returned opened.
        """
        self.check_channel_names(X)
        return self._apply("transform", X, self.n_components_, out, n_threads)

    def inverse_transform(self, S: Data, *, out: Any = None, n_threads: int | None = None) -> Any:
        """The channels that the sources `S` add up to."""
        return self._apply("inverse_transform", S, self.n_channels_, out, n_threads)

    def remove(
        self, X: Data, components: Iterable[int], *, out: Any = None, n_threads: int | None = None
    ) -> Any:
        """`X` less the listed components. What lies outside them is kept."""
        self.check_channel_names(X)
        return self._apply(
            "remove", X, self.n_channels_, out, n_threads, component_indices(components)
        )

    def diagnose(self, X: Data, **options: Any) -> "Diagnosis":
        """How far each source can be trusted. See `unbraid.diagnose`."""
        return unbraid.diagnose(self, X, **options)

    def check_channel_names(self, X: Data) -> None:
        """Refuse a data frame whose columns are not the fitted channels, in their order."""
        require_columns(X, self.channel_names_)

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        write_model(self, path)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Read a model file."""
        return cls(**read_model_fields(path))

    def to_eeglab(self, path: PathLike, unit: str | None = None) -> None:
        """Write `icaweights`, `icasphere` and `icawinv`, for data in microvolts, to a MAT file.

        `unit` is that of the fitted data, for a model that does not know it.
        """
        write_eeglab(self, path, unit)

    def __repr__(self) -> str:
        return (
            f"<unbraid.Model: {self.n_components_} components of {self.n_channels_} channels, "
            f"{self.method_}, stopped by {self.stop_reason_} after {self.n_iter_} iterations>"
        )

    def _apply(
        self, step: str, X: Data, width: int, out: Any, n_threads: int | None, *more: Any
    ) -> Any:
        samples = as_samples(X)
        if n_threads is None:
            # A cluster's scheduler already runs a task on each of its threads.
            n_threads = 1 if isinstance(samples, RemoteReader) else 0
        write = partial(_write, step, self, n_threads, more)
        return map_rows(RowMap(write, width, samples.dtype), samples, out)


def model_of(fitted: Any) -> Model:
    """A `Model` itself, or that of a fitted `ICA`."""
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise ValueError(f"a fitted ICA or a Model is needed, not {fitted!r}")
    return model


def _write(step: str, model: Model, n_threads: int, more: Any, samples: Array, out: Array) -> None:
    """By name, since the binding's functions cannot be pickled for a cluster."""
    getattr(_core, step)(model, samples, out, n_threads, *more)


def require_columns(X: Data, channel_names: list[str] | None) -> None:
    names = column_names(X)
    if names is not None and channel_names is not None and names != channel_names:
        raise ValueError(f"the columns are {names}, but the model's channels are {channel_names}")


def component_indices(components: Iterable[int]) -> list[int]:
    listed = np.asarray(list(components) if isinstance(components, Iterable) else components)
    if listed.ndim != 1 or (listed.size > 0 and listed.dtype.kind not in "iu"):
        raise ValueError(f"the components must be a list of indices, not {components!r}")
    return listed.astype(np.int64).tolist()
