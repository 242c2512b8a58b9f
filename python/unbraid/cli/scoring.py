"""`demo`, `test` and `score`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import unbraid
from unbraid import _demo, metrics
from unbraid._model import Model
from unbraid._preparation import match
from unbraid.cli import applying, models, signals
from unbraid.cli.console import Console, count, table
from unbraid.cli.options import Input
from unbraid.io import channels, rows, writing
from unbraid.io.recording import Recording, numbered_channels
from unbraid.io.staging import staged


def demo(output: Path | None, method: str | None, seed: int | None, console: Console) -> None:
    if seed is not None and seed < 0:
        raise ValueError(f"--seed is {seed}, but must not be negative")
    mixture, mixing, truth = _demo.mixture(seed or 0)
    start = time.perf_counter()
    model = unbraid.fit(mixture, method=method)
    seconds = time.perf_counter() - start
    console.say(
        f"Mixed {len(mixing)} sounds into {len(mixing)} channels of {len(mixture):,} samples, and "
        f"separated them by {model.method_} in {seconds:.2f} s.",
        method=model.method_,
        seconds=seconds,
        converged=model.converged_,
    )
    before, after = metrics.sir(mixing), metrics.sir(model.components_ @ mixing)
    lines = [
        (name, f"{low:.1f} dB", f"{high:.1f} dB")
        for name, low, high in zip(_demo.SOURCE_NAMES, before, after, strict=True)
    ]
    console.say(
        table(("source", "SIR in the mixture", "SIR separated"), lines),
        sources=_demo.SOURCE_NAMES,
        mixture_sir_db=before,
        sir_db=after,
    )
    console.say(
        f"The worst source stands {after.min():.1f} dB above what is left of the others (MSIR).",
        msir_db=after.min(),
    )
    if output is not None:
        mixed = Recording(mixture, numbered_channels(len(mixing)), _demo.SAMPLE_RATE)
        sounds = {
            "mixture.wav": mixed,
            "true.wav": replace(mixed, data=truth * applying.SOUND_PEAK / np.abs(truth).max()),
            "sources.wav": applying.sources(
                match(model, mixed), Path("sources.wav"), None, console
            ),
        }
        with staged(output, ()) as stage:
            for name, sound in sounds.items():
                writing.write_in_place(stage / name, sound)
        paths = [str(output / name) for name in sounds]
        console.say(f"Wrote {', '.join(paths)}", outputs=paths)


def independence(source: Input, plain: bool, threads: int | None, console: Console) -> None:
    chosen = signals.choose(signals.read(source, console), source, None, threads, console)
    data = chosen.spans.cut(chosen.data)
    console.working("Testing")
    result = unbraid.independence_test(
        data, level="plain" if plain else "robust", n_threads=threads
    )
    signals.describe(chosen, console)
    if any(name not in (f"ch{k}", f"IC{k}") for k, name in enumerate(chosen.channel_names)):
        console.note([", ".join(f"{k} = {name}" for k, name in enumerate(chosen.channel_names))])
    console.say(str(result), **{k: v for k, v in result.to_dict().items() if k != "n_samples"})


def score(estimated: Path, truth: Input, console: Console) -> None:
    if estimated.name.lower().endswith((".npz", "-ica.fif", "_ica.fif")):
        if not isinstance(model := models.load(estimated), Model):
            raise ValueError(f"{estimated} is a room's model, which has no matrix to score")
        _score_model(model, truth, console)
        return
    pair = [
        signals.read(source, console)
        for source in (replace(truth, files=[estimated], layout=None, variable=None), truth)
    ]
    shared = pair[0].lengths() & pair[1].lengths()
    if not shared:
        raise ValueError(
            f"{estimated} has {min(pair[0].lengths())} samples, "
            f"but {truth.files[0]} has {min(pair[1].lengths())}"
        )
    (names, outputs), (true_names, sources) = (_signals(r, min(shared), console) for r in pair)
    pairs = metrics.match_sources(outputs, sources)
    found = pairs.estimated >= 0
    lines = [
        (name, names[k], f"{correlation:.5f}", f"{sir:.1f} dB")
        if k >= 0
        else (name, "none", "", "")
        for name, k, correlation, sir in zip(true_names, *pairs, strict=True)
    ]
    console.say(
        table(("true source", "estimate", "correlation", "SIR"), lines),
        sources=true_names,
        estimated=[int(k) if k >= 0 else None for k in pairs.estimated],
        correlation=np.where(found, pairs.correlation, np.nan),
        sir_db=np.where(found, pairs.sir_db, np.nan),
    )
    worst = pairs.sir_db[found].min()
    console.say(
        f"MSIR {worst:.1f} dB, the worst of {count(int(found.sum()), 'pair')}.", msir_db=worst
    )


def _signals(
    recording: Recording, length: int, console: Console
) -> tuple[Sequence[str], rows.Rows]:
    picks, notes = channels.pick(recording)
    console.note(notes)
    data = rows.span(rows.columns(recording.data, picks), 0, length)
    return [recording.channels[k].name for k in picks], data


def _score_model(model: Model, truth: Input, console: Console) -> None:
    mixing = signals.read(replace(truth, layout="samples,channels"), console).data
    if mixing.shape[0] != model.n_channels_:
        raise ValueError(
            f"a model is scored against a mixing matrix, which needs a row for each of its "
            f"{model.n_channels_} channels, but {truth.files[0]} has {mixing.shape[0]} rows"
        )
    gain = model.components_ @ mixing[:]
    sir = metrics.sir(gain)
    lines = [(str(k), f"{value:.1f} dB") for k, value in enumerate(sir)]
    console.say(table(("true source", "SIR"), lines), sir_db=sir)
    console.say(f"MSIR {sir.min():.1f} dB, for sources of equal power.", msir_db=sir.min())
    if gain.shape[0] == gain.shape[1]:
        console.say(f"Amari error {metrics.amari(gain):.2g}.", amari=metrics.amari(gain))
