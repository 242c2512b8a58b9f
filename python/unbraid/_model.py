"""The fitted model."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from unbraid import _core
from unbraid._samples import Array, Data, as_samples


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

    def transform(self, X: Data, *, n_threads: int | None = None) -> Any:
        """The sources, samples x components, in the precision of `X`."""
        return self._apply(_core.transform, X, self.n_components_, n_threads)

    def inverse_transform(self, S: Data, *, n_threads: int | None = None) -> Any:
        """The channels that the sources `S` add up to."""
        return self._apply(_core.inverse_transform, S, self.n_channels_, n_threads)

    def remove(self, X: Data, components: Iterable[int], *, n_threads: int | None = None) -> Any:
        """`X` less the listed components. What lies outside them is kept."""
        indices = [operator.index(component) for component in components]
        return self._apply(_core.remove, X, self.n_channels_, n_threads, indices)

    def _apply(self, step: Any, X: Data, width: int, n_threads: int | None, *more: Any) -> Any:
        samples = as_samples(X)
        dtype = samples.dtype
        if np.iscomplexobj(self.components_):
            dtype = np.result_type(dtype, np.complex64)
        out = np.empty((samples.shape[0], width), dtype)
        step(self, samples, out, n_threads or 0, *more)
        return out
