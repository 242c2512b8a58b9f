"""The scikit-learn transformer for sound in a room."""

from typing import Any, Self

from unbraid._room_model import ConvolutiveModel, fit_room
from unbraid._samples import Array, Data, as_samples, column_names
from unbraid._transformer import ModelTransformer, OfModel, ProgressPrinter


class ConvolutiveICA(ModelTransformer[ConvolutiveModel]):
    """Separates speakers in a room, from samples x microphones.

    The sources come out as microphone 0 hears them, loudest first.

    Parameters
    ----------
    n_components : int or None
        How many sources to give, at most one a microphone. None counts them.
    sample_rate : float
        In Hz. Frames and filters follow from it.
    dereverberate : bool
        Leave the late echoes out of the sources. `images` and `remove` always include them.
    n_threads : int or None
        None is OpenMP's default. The result does not depend on it.
    verbose : bool
        Print progress to standard error.

    A fit sets `model_`, an `unbraid.ConvolutiveModel`, whose attributes are also the estimator's.
    """

    mean_ = OfModel[Array]()
    explained_variance_ratio_ = OfModel[Array]()
    n_components_ = OfModel[int]()
    n_samples_ = OfModel[int]()
    rank_ = OfModel[int]()
    reference_ = OfModel[int]()
    sample_rate_ = OfModel[float]()
    channel_names_ = OfModel[list[str] | None]()
    metadata = OfModel[dict[str, Any]]()

    def __init__(
        self,
        n_components: int | None = None,
        sample_rate: float = 16000,
        dereverberate: bool = False,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.sample_rate = sample_rate
        self.dereverberate = dereverberate
        self.n_threads = n_threads
        self.verbose = verbose

    def fit(self, X: Data, y: None = None) -> Self:
        """Find the filters that separate `X`. `y` is ignored."""
        samples = as_samples(X)
        progress = ProgressPrinter() if self.verbose else None
        self.model_ = fit_room(
            samples,
            self.sample_rate,
            self.n_components,
            self.dereverberate,
            self.n_threads,
            progress,
        )
        self.model_.channel_names_ = column_names(X)
        self._check_features(X, samples, reset=True)
        return self

    def images(self, X: Data, *, out: Any = None) -> Any:
        """Each source as each microphone hears it: samples x microphones x components."""
        samples = self._checked(X)
        return self.model_.images(samples, out=out, n_threads=self.n_threads)
