"""Seeded sources, mixtures of them, and the real recordings. All are samples x channels."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

Array = NDArray[Any]
Seed = int | Generator
Density = Callable[[Generator, int], Array]

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "build" / "datasets"


def _gaussians(weights: Sequence[float], means: Sequence[float], widths: Any) -> Density:
    def draw(rng: Generator, n: int) -> Array:
        mode = rng.choice(len(means), n, p=np.divide(weights, sum(weights)))
        return rng.normal(np.take(means, mode), np.broadcast_to(widths, len(means))[mode])

    return draw


# The 18 kinds of Bach and Jordan's kernel ICA benchmark. The parameters are ours.
DENSITIES: dict[str, Density] = {
    "student-3": lambda rng, n: rng.standard_t(3, n),
    "laplace": lambda rng, n: rng.laplace(size=n),
    "uniform": lambda rng, n: rng.uniform(size=n),
    "student-5": lambda rng, n: rng.standard_t(5, n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "two-laplace": lambda rng, n: rng.laplace(rng.choice([-1.0, 1.0], n), 0.35),
    "two-apart": _gaussians([1, 1], [-1, 1], 0.3),
    "two-touching": _gaussians([1, 1], [-1, 1], 0.7),
    "two-merged": _gaussians([1, 1], [-1, 1], 0.95),
    "skewed-two-apart": _gaussians([1, 3], [-1, 1], 0.3),
    "skewed-two-touching": _gaussians([1, 2], [-1, 1], 0.65),
    "skewed-two-merged": _gaussians([1, 2], [-1, 1], 0.9),
    "four-apart": _gaussians([1, 2, 2, 1], [-3, -1, 1, 3], 0.45),
    "four-touching": _gaussians([1, 2, 2, 1], [-3, -0.7, 0.7, 3], [0.65, 0.8, 0.8, 0.65]),
    "four-merged": _gaussians([1, 2, 2, 1], [-2.3, -0.7, 0.7, 2.3], [0.7, 1, 1, 0.7]),
    "skewed-four-apart": _gaussians([1, 1, 2, 1], [-3, -1, 1, 3.4], 0.5),
    "skewed-four-touching": _gaussians([1, 3, 2, 0.6], [-3, -0.6, 1.2, 3.3], [0.6, 0.8, 0.6, 0.6]),
    "skewed-four-merged": _gaussians([1, 2, 2, 1], [-2.4, -0.6, 0.5, 1.9], [0.7, 1, 0.9, 0.6]),
}
_OTHER_DENSITIES: dict[str, Density] = {
    "gaussian": lambda rng, n: rng.standard_normal(n),
    "rayleigh": lambda rng, n: rng.rayleigh(size=n),
}
CONSTELLATIONS: dict[str, Array] = {
    "bpsk": np.array([-1, 1], complex),
    "qpsk": np.exp(0.5j * np.pi * (np.arange(4) + 0.5)),
    "8psk": np.exp(0.25j * np.pi * np.arange(8)),
    "16qam": np.add.outer([-3, -1, 1, 3], [-3j, -1j, 1j, 3j]).ravel(),
}


def standardised(signals: Array) -> Array:
    centred = signals - signals.mean(axis=0)
    return centred / centred.std(axis=0)


def named_sources(names: Sequence[str], n_samples: int, seed: Seed = 0) -> Array:
    """A source for each name: a key of DENSITIES, "gaussian" or "rayleigh"."""
    rng, known = default_rng(seed), DENSITIES | _OTHER_DENSITIES
    return standardised(np.column_stack([known[name](rng, n_samples) for name in names]))


def mixed_densities(n_sources: int, n_samples: int, seed: Seed = 0) -> Array:
    """Sources whose densities are drawn from the 18."""
    rng = default_rng(seed)
    return named_sources(list(rng.choice(list(DENSITIES), n_sources)), n_samples, rng)


def laplace(n_sources: int, n_samples: int, seed: Seed = 0) -> Array:
    return standardised(default_rng(seed).laplace(size=(n_samples, n_sources)))


def autoregressive(
    poles: Sequence[float], n_samples: int, seed: Seed = 0, density: str = "gaussian"
) -> Array:
    """An AR(1) source for each pole, driven by `density` and already settled."""
    from scipy.signal import lfilter

    settling = 1000
    noise = named_sources([density] * len(poles), n_samples + settling, seed)
    signals = [lfilter([1], [1, -pole], drive) for pole, drive in zip(poles, noise.T, strict=True)]
    return standardised(np.column_stack(signals)[settling:])


def constellations(names: Sequence[str], n_samples: int, seed: Seed = 0) -> Array:
    """Complex symbols for each name, a key of CONSTELLATIONS."""
    rng = default_rng(seed)
    return standardised(np.column_stack([rng.choice(CONSTELLATIONS[n], n_samples) for n in names]))


class Mixture(NamedTuple):
    """X = sources @ mixing.T"""

    X: Array
    mixing: Array
    sources: Array


def random_mixing(
    n_channels: int, n_sources: int, seed: Seed = 0, *, is_complex: bool = False
) -> Array:
    """A Gaussian matrix, its singular values raised to at least 1 % of the largest."""
    rng = default_rng(seed)
    matrix: Array = rng.standard_normal((n_channels, n_sources))
    if is_complex:
        matrix = matrix + 1j * rng.standard_normal(matrix.shape)
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return left * np.maximum(values, values[0] / 100) @ right


def mix(sources: Array, seed: Seed = 0, *, n_channels: int | None = None) -> Mixture:
    n_sources = sources.shape[1]
    is_complex = np.iscomplexobj(sources)
    mixing = random_mixing(n_channels or n_sources, n_sources, seed, is_complex=is_complex)
    return Mixture(sources @ mixing.T, mixing, sources)


def large_mixture(
    n_channels: int, n_samples: int, dtype: str = "float32", order: Any = "C"
) -> tuple[Array, Array]:
    """Mixed Laplace sources and their mixing matrix, made in blocks to spare time and memory."""
    rng, X = default_rng(0), np.empty((n_samples, n_channels), dtype, order)
    is_complex = np.iscomplexobj(X)
    mixing = random_mixing(n_channels, n_channels, rng, is_complex=is_complex)
    for block in np.array_split(X, 1 + X.size // 2**20):
        sizes = rng.standard_exponential(block.shape, np.float32)
        turns = rng.random(block.shape, np.float32)
        signs = np.exp(2j * np.pi * turns) if is_complex else np.sign(turns - 0.5)
        block[:] = (sizes * signs) @ mixing.T.astype(dtype)
    return X, mixing


def data_dir() -> Path:
    return Path(os.environ.get("UNBRAID_DATA") or ROOT.parent / "shared" / "data")


def _high_passed(name: str, pattern: str) -> Array:
    """The files, each high-passed at 1 Hz, joined, in microvolts. Filtered once, then cached."""
    cached = CACHE / f"{name}.npy"
    if not cached.exists():
        import mne

        paths = sorted(data_dir().glob(pattern))
        if not paths:
            raise FileNotFoundError(f"no {pattern} in {data_dir()}: set UNBRAID_DATA")
        with mne.use_log_level("error"):
            runs = [mne.io.read_raw(p, preload=True).filter(1, None).get_data() for p in paths]
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, np.ascontiguousarray(1e6 * np.hstack(runs).T))
        partial.replace(cached)
    return np.load(cached)


def eeg32() -> Array:
    """30,504 x 32 at 128 Hz."""
    return _high_passed("eeg32", "eeg/eeglab/*.set")


def eeg64() -> Array:
    """240,000 x 64 at 160 Hz."""
    return _high_passed("eeg64", "eeg/eegmmidb/*.edf")


def s001r03() -> Array:
    """The first run of EEG-64 alone: 20,000 x 64."""
    return _high_passed("s001r03", "eeg/eegmmidb/S001R03.edf")


def eeg64_runs(numbers: Sequence[int]) -> Array:
    """Some runs of EEG-64, which are numbered 3 to 14, joined."""
    names = [f"S001R{number:02}" for number in numbers]
    return np.vstack([_high_passed(name.lower(), f"eeg/eegmmidb/{name}.edf") for name in names])


def speech4() -> Array:
    """5,000 x 4 clean speech and music."""
    from scipy.io import loadmat

    return np.ascontiguousarray(loadmat(data_dir() / "speech/Speech4.mat")["Speech4"].T, float)


def sounds() -> Array:
    """50,000 x 3 clean 8-bit sounds at 8 kHz."""
    import soundfile

    paths = [data_dir() / f"speech/source{number}.wav" for number in (5, 7, 9)]
    return np.column_stack([soundfile.read(path)[0] for path in paths])


def foetal_ecg() -> Array:
    """8 electrodes at 250 Hz: a real mixture."""
    return np.loadtxt(data_dir() / "ecg/foetal_ecg.dat")[:, 1:].copy()
