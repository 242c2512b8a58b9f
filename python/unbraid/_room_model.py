"""A room's fitted filters, without scikit-learn."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from unbraid import _core
from unbraid._atomic import PathLike
from unbraid._model import Model, component_indices, require_columns
from unbraid._model_file import ROOM_FORMAT, format_of, read_entries, write_entries
from unbraid._samples import BLOCK_BYTES, Array, Data, Reader, as_samples
from unbraid._streaming import Blocks, deliver

_VERSION = 1
_BLOCK_SECONDS = 16
"""At least. Each block is computed with a few seconds around it."""


@dataclass(eq=False, repr=False)
class ConvolutiveModel:
    """Filters that separate a room. docs/maths-rooms.md says what each holds."""

    unmixing_: Array
    crosstalk_: Array
    responses_: Array
    mean_: Array
    explained_variance_ratio_: Array
    sample_rate_: float
    hop_: int
    order_: list[int]
    reference_: int
    dereverberate_: bool
    rank_: int
    n_samples_: int
    channel_names_: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    method_ = "convolutive"
    converged_ = True
    """A fit takes a fixed number of steps."""

    @property
    def source_models_(self) -> list[str]:
        return ["time-frequency"] * self.n_components_

    @property
    def n_components_(self) -> int:
        return len(self.order_)

    @property
    def n_sources_(self) -> int:
        """How many sources the filters separate, of which the loudest are the components."""
        return self.unmixing_.shape[1]

    @property
    def n_channels_(self) -> int:
        return len(self.mean_)

    def transform(self, X: Data, *, out: Any = None, n_threads: int | None = None) -> Any:
        """The sources, samples x components, in the precision of `X`.

        `out` receives them a block at a time: an array, an HDF5 or Zarr data set, or the path of a
        file, which is written whole or not at all and returned opened.
        """
        return self.lazy_sources(X, n_threads).deliver(out)

    def images(self, X: Data, *, out: Any = None, n_threads: int | None = None) -> Any:
        """Each source as each microphone hears it: samples x microphones x components."""
        shape = (self.n_channels_, self.n_components_)
        return Rendered(_core.room_images, self, X, shape, n_threads).deliver(out)

    def remove(
        self, X: Data, components: Iterable[int], *, out: Any = None, n_threads: int | None = None
    ) -> Any:
        """`X` less the listed components and their echoes. All else is kept."""
        return self.lazy_cleaned(X, components, n_threads).deliver(out)

    def lazy_sources(self, X: Data, n_threads: int | None = None) -> "Rendered":
        """`transform`, computed for whichever range of rows is asked for."""
        return Rendered(_core.room_transform, self, X, (self.n_components_,), n_threads)

    def lazy_cleaned(
        self, X: Data, components: Iterable[int], n_threads: int | None = None
    ) -> "Rendered":
        """`remove`, computed for whichever range of rows is asked for."""
        unwanted = component_indices(components)
        return Rendered(_core.room_remove, self, X, (self.n_channels_,), n_threads, unwanted)

    def check_channel_names(self, X: Data) -> None:
        """Refuse a data frame whose columns are not the fitted channels, in their order."""
        require_columns(X, self.channel_names_)

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        entries = {each.name.rstrip("_"): getattr(self, each.name) for each in fields(self)}
        arrays = {name: entries.pop(name) for name in _ARRAYS}
        write_entries(path, {"format": ROOM_FORMAT, "version": _VERSION} | entries, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file."""
        header, arrays = read_entries(path, ROOM_FORMAT, _VERSION, _ARRAYS)
        entries = header | arrays
        try:
            model = cls(**{each.name: entries[each.name.rstrip("_")] for each in fields(cls)})
            model._validate()
        except KeyError as error:
            raise ValueError(f"{path} is a damaged model file: {error} is missing") from None
        except (ValueError, TypeError, IndexError, RuntimeError) as error:
            raise ValueError(f"{path} is a damaged model file: {error}") from None
        return model

    def _validate(self) -> None:
        _core.validate_room(self)
        if not isinstance(self.metadata, dict):
            raise ValueError("the header's metadata is of the wrong type")
        if self.channel_names_ is not None and len(self.channel_names_) != self.n_channels_:
            raise ValueError(f"channel_names is not a list of {self.n_channels_} names")

    def __repr__(self) -> str:
        return (
            f"<unbraid.ConvolutiveModel: {self.n_components_} sources from {self.n_channels_} "
            f"microphones at {self.sample_rate_:g} Hz>"
        )


_ARRAYS = ("unmixing", "crosstalk", "responses", "mean", "explained_variance_ratio")


class Rendered(Reader):
    """What a room's model makes of a recording. A range of rows needs the samples around it."""

    def __init__(
        self,
        step: Callable[..., None],
        model: ConvolutiveModel,
        X: Data,
        row_shape: tuple[int, ...],
        n_threads: int | None,
        *more: Any,
    ) -> None:
        model.check_channel_names(X)
        self.samples = as_samples(X)
        self.row_shape = row_shape
        self.shape = (self.samples.shape[0], int(np.prod(row_shape)))
        self.dtype = self.samples.dtype
        self.block_length = max(
            round(_BLOCK_SECONDS * model.sample_rate_),
            BLOCK_BYTES // (self.shape[1] * self.dtype.itemsize),
        )
        self._write = lambda out, first: step(
            model, self.samples, out, first, n_threads or 0, *more
        )

    def read(self, start: int, stop: int) -> Array:
        out = np.empty((stop - start, self.shape[1]), self.dtype)
        self._write(out, start)
        return out

    def deliver(self, out: Any) -> Any:
        shape = (self.shape[0], *self.row_shape)
        if out is None:
            return self.read(0, shape[0]).reshape(shape)
        # A wrong call fails before anything is written.
        self.read(0, 0)
        return deliver(self, shape, self._blocks(), self.samples, out)

    def _blocks(self) -> Blocks:
        """Each only after the next is computed, since the result may replace the samples."""
        edges = [*range(0, self.shape[0], self.block_length), self.shape[0]]
        blocks = ((a, self.read(a, b).reshape(-1, *self.row_shape)) for a, b in pairwise(edges))
        return (block for block, _ in pairwise(chain(blocks, [None])) if block)


def load_model(path: PathLike) -> Model | ConvolutiveModel:
    """Whichever kind the file holds."""
    return (ConvolutiveModel if format_of(path) == ROOM_FORMAT else Model).load(path)


def fit_room(
    X: Data,
    sample_rate: float,
    n_components: int | None = None,
    dereverberate: bool = False,
    n_threads: int | None = None,
    progress: Callable[[str, int, float], object] | None = None,
) -> ConvolutiveModel:
    """What `ConvolutiveICA` and the command line share."""
    found = _core.fit_room(
        X, sample_rate, n_components, bool(dereverberate), n_threads or 0, progress
    )
    model = ConvolutiveModel(**found)
    if model.reference_ != 0:
        warnings.warn(
            f"microphone 0 is dead, so the sources are as microphone {model.reference_} hears them",
            stacklevel=3,
        )
    if model.n_components_ > model.rank_:
        warnings.warn(
            f"only {model.rank_} of the {model.n_channels_} microphones are neither dead nor "
            f"copies, which is too few to separate {model.n_components_} sources",
            stacklevel=3,
        )
    return model
