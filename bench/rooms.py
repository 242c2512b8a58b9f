"""Speakers in a room: quality and time beside tuned ILRMA, the count, the choice, and an hour."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.random import default_rng
from scipy.signal import fftconvolve

from bench import harness
from bench import room_scenes as scenes
from bench.datasets import Array
from bench.room_scenes import RATE, REVERBERATION_TIMES, SHAPES, Scene, sdr_gain
from unbraid import ConvolutiveICA, _core, io
from unbraid.io import rows

shoebox = cache(scenes.shoebox)


def separate(scene: Scene, dereverberate: bool = False) -> Array:
    estimator = ConvolutiveICA(scene.images.shape[1], scene.rate, dereverberate)
    return estimator.fit_transform(scene.mixture)


def ilrma(scene: Scene) -> Array:
    """pyroomacoustics at its best: 256 ms frames, a quarter hop, 60 iterations, every channel."""
    import pyroomacoustics as pra

    frame = 4 * round(0.064 * scene.rate)
    hop, window = frame // 4, pra.hann(frame)
    np.random.seed(0)  # noqa: NPY002 - the peer starts from the global generator
    padded = np.pad(scene.mixture, ((0, frame), (0, 0)))
    spectra = pra.bss.ilrma(pra.transform.stft.analysis(padded, frame, hop, window), n_iter=60)
    dual = pra.transform.stft.compute_synthesis_window(window, hop)
    outputs = pra.transform.stft.synthesis(spectra, frame, hop, dual)
    return outputs[frame - hop :][: len(scene.mixture)]


def twelve(seeds: range, shapes: tuple = SHAPES, **options: float) -> Iterator[Scene]:
    for seed, shape, reverberation in itertools.product(seeds, shapes, REVERBERATION_TIMES):
        yield scenes.simulated(shoebox(*shape, reverberation, seed), seed, **options)


def quality(seeds: range) -> None:
    table = harness.Table(
        "rooms-quality",
        "Gain in SDR over microphone 0, dB",
        {"scenes": "<24", "count": "d", "mean": ".1f", "least": ".1f"},
    )

    def add(name: str, gains: list[float]) -> None:
        table.add(name, len(gains), np.mean(gains), min(gains))

    def gains_of(cases: Iterator[Scene]) -> list[float]:
        return [sdr_gain(separate(scene), scene.images, scene) for scene in cases]

    by_shape = {shape: gains_of(twelve(seeds, (shape,))) for shape in SHAPES}
    for (n_speakers, n_microphones), gains in by_shape.items():
        add(f"{n_speakers} x {n_microphones}", gains)
    add("the twelve", list(itertools.chain(*by_shape.values())))
    for name in scenes.MEASURED:
        draws = range(1 if name == "SiSEC" else 3 * len(seeds))
        add(name, gains_of(scenes.measured(name, seed) for seed in draws))
    add("4 s", gains_of(twelve(seeds, seconds=4)))
    add("dry", [sdr_gain(separate(scene, True), scene.early, scene) for scene in twelve(seeds)])
    for rate in (8000, RATE, 44100, 48000):
        add(f"{rate} Hz, first draw", gains_of(twelve(seeds[:1], rate=rate)))


def speed(seeds: range) -> None:
    table = harness.Table(
        "rooms-speed",
        "Fit and transform beside tuned ILRMA, one scene of each kind",
        {"scene": "<20", "seconds": ".3f", "ILRMA s": ".2f", "ratio": ".1f"}
        | {"gain dB": ".1f", "ILRMA dB": ".1f"},
    )
    seed = seeds[0]
    cases = {f"{n} x {m}": scenes.simulated(shoebox(n, m, 0.4, seed), seed) for n, m in SHAPES}
    cases |= {name: scenes.measured(name, seed) for name in scenes.MEASURED}
    two = shoebox(2, 2, 0.4, seed)
    cases["2 x 2, 4 s"] = scenes.simulated(two, seed, seconds=4)
    cases |= {f"2 x 2, {r} Hz": scenes.simulated(two, seed, rate=r) for r in (8000, 44100)}
    for name, scene in cases.items():
        ours = harness.best_of(partial(separate, scene), repeats=3)
        peer = harness.best_of(partial(ilrma, scene), repeats=1)
        gains = (sdr_gain(each.result, scene.images, scene) for each in (ours, peer))
        table.add(name, ours.seconds, peer.seconds, peer.seconds / ours.seconds, *gains)


def decisions(seeds: range) -> None:
    table = harness.Table(
        "rooms-decisions", "Decisions", {"what": "<44", "scenes": "d", "right %": ".1f"}
    )
    counted = []
    for seed, n_microphones, time in itertools.product(seeds, (4, 5, 6), REVERBERATION_TIMES):
        responses = shoebox(4, n_microphones, time, seed)
        for n in (1, 2, 3, 4):
            scene = scenes.simulated(default_rng(seed).permutation(responses)[:n], seed)
            counted.append(ConvolutiveICA().fit(scene.mixture).n_components_ == n)
    table.add("count: 1 to 4 speakers, 4 to 6 microphones", len(counted), 100 * np.mean(counted))

    rooms = [*twelve(seeds), *twelve(seeds, seconds=2)]
    rooms += [scenes.measured(name, seed) for name in scenes.MEASURED for seed in seeds]
    found = [_core.is_convolutive(scene.mixture, RATE, 0) for scene in rooms]
    table.add("choice: rooms of 2 and 10 s", len(found), 100 * np.mean(found))
    rng = default_rng(0)
    found = []
    for scene in rooms:
        # Gains alone, of clean speech or of speech with its own echoes, with and without noise.
        n, n_channels = scene.images.shape[1], scene.mixture.shape[1]
        clean = scenes.speech(n, len(scene.images) / RATE, rng)
        panned = (clean if rng.random() < 0.5 else scene.images) @ rng.normal(size=(n, n_channels))
        panned += rng.choice([0, 0.03, 0.3]) * panned.std() * rng.normal(size=panned.shape)
        found.append(not _core.is_convolutive(panned, RATE, 0))
    table.add("choice: instantaneous mixtures", len(found), 100 * np.mean(found))


def _write_meeting(folder: Path, minutes: int, seed: int) -> tuple[rows.Rows, Array]:
    """Three speakers at four microphones. In each 10 s, none, one, two or all of them speak."""
    rng = default_rng(seed)
    responses = shoebox(4, 4, 0.4, seed)[:3]
    voices, length = scenes.speech(3, 12, rng), 10 * RATE
    voices /= voices.std(axis=0) * np.linalg.norm(responses[:, :, 0], axis=1)
    mixture, images = (
        np.lib.format.open_memmap(folder / name, "w+", np.float32, (6 * minutes * length, width))
        for name, width in (("mixture.npy", 4), ("images.npy", 3))
    )
    tail = np.zeros((3, responses.shape[1] - 1, 4), np.float32)
    for start in range(0, len(mixture), length):
        turns = [np.roll(voice, rng.integers(len(voice)))[:length] for voice in voices.T]
        turns = np.float32(turns * (rng.random((3, 1)) < [[0.6], [0.4], [0.15]]))
        heard = fftconvolve(turns[:, :, None], np.float32(responses), axes=1)
        heard[:, : tail.shape[1]] += tail
        heard, tail = heard[:, :length], heard[:, length:]
        noise = 0.03 * rng.standard_normal((length, 4), np.float32)
        mixture[start : start + length] = heard.sum(axis=0) + noise
        images[start : start + length] = heard[:, :, 0].T
    # Read and not mapped, since the pages of a mapped file would count as memory.
    return io.read(folder / "mixture.npy").data, np.load(images.filename, mmap_mode="r")


def _swaps(sources: Array, images: Array) -> tuple[int, float]:
    """How often a speaker's best output in 10 s is not their usual one, and their mean SNR."""
    best: list[list[int]] = [[] for _ in range(images.shape[1])]
    ratios = []
    for start in range(0, len(images), 10 * RATE):
        found, true = (np.float64(x[start : start + 10 * RATE]) for x in (sources, images))
        for speaker in np.flatnonzero(true.var(axis=0) > 0.1):
            errors = (found - true[:, [speaker]]).var(axis=0)
            best[speaker].append(errors.argmin())
            ratios.append(10 * np.log10(true[:, speaker].var() / errors.min()))
    return sum(len(own) - np.bincount(own).max() for own in best), float(np.mean(ratios))


def meeting(seeds: range) -> None:
    table = harness.Table(
        "rooms-meeting",
        "A meeting on disk: count, fit and write the sources",
        {"minutes": "d", "sources": "d", "seconds": ".1f", "MB": ".0f"}
        | {"swaps": "d", "SNR dB": ".1f"},
    )
    longest = 60 if len(seeds) > 1 else 10
    with tempfile.TemporaryDirectory() as folder:
        mixture, images = _write_meeting(Path(folder), longest, seeds[0])
        target = Path(folder) / "sources.npy"
        for minutes in (longest // 10, longest):
            x = rows.span(mixture, 0, 60 * minutes * RATE)

            def job(x: rows.Rows = x) -> None:
                ConvolutiveICA().fit(x).transform(x, out=target)

            seconds, peak = harness.best_of(partial(harness.peak_memory, job), repeats=1)
            sources = np.load(target, mmap_mode="r")
            table.add(
                minutes, sources.shape[1], seconds, peak / 1e6, *_swaps(sources, images[: len(x)])
            )


def main() -> None:
    parts = {part.__name__: part for part in (quality, speed, decisions, meeting)}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=list(parts), nargs="+", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](range(1 if arguments.quick else 3))


if __name__ == "__main__":
    main()
