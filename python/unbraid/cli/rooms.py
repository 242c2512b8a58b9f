"""Sound from a room: choosing its model, fitting it, and telling the user."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from unbraid._preparation import Prepared, rooms
from unbraid._preparation.rooms import MatchedRoom
from unbraid._room_model import ConvolutiveModel
from unbraid.cli import reporting
from unbraid.cli.console import Console, count, table
from unbraid.cli.options import Fit

MIXINGS = ("auto", "instant", "room")
NO_LABELS = "a room's sources have no labels: give their numbers, from the report of `separate`"


def is_chosen(signals: Prepared, settings: Fit, console: Console) -> bool:
    """Whether to fit a room's model. An option that only one kind has decides for that kind."""
    mixing = (settings.mixing or "auto").lower()
    if mixing not in MIXINGS:
        raise ValueError(f"--mixing takes {', '.join(MIXINGS)}, not {settings.mixing!r}")
    for_instant = _instant_options(signals, settings) + ["--mixing instant"] * (mixing == "instant")
    for_room = ["--mixing room"] * (mixing == "room") + ["--dereverberate"] * settings.dereverberate
    if for_instant and for_room:
        raise ValueError(
            f"{for_instant[0]} cannot go with {for_room[0]}, which fits a room's model"
        )
    if for_instant or for_room:
        is_room, reason = bool(for_room), f"because of {(for_instant + for_room)[0]}"
    else:
        console.working("Listening for echoes")
        is_room, reason = rooms.is_room(signals), "judged from the sound (--mixing changes that)"
    if is_room or signals.recording.format == "wav":
        console.note([f"Mixing: {'room' if is_room else 'instantaneous'}, {reason}."])
    return is_room


def _instant_options(signals: Prepared, settings: Fit) -> list[str]:
    given = {
        "--method": settings.method not in (None, "auto"),
        f"--components {settings.components}": not (settings.components or "1")
        .lstrip("+-")
        .isdigit(),
        "--param": bool(settings.parameters),
        "--max-iter": settings.max_iter is not None,
        "--tol": settings.tol is not None,
        "--spacing": settings.spacing is not None,
        "--stability": settings.stability,
        "--highpass": bool(signals.highpass),
    }
    return [name for name, is_given in given.items() if is_given]


def fit(signals: Prepared, settings: Fit, console: Console) -> MatchedRoom:
    return rooms.fit(
        signals,
        n_components=None if settings.components is None else int(settings.components),
        dereverberate=settings.dereverberate,
        progress=console.iteration,
    )


def summarise(found: MatchedRoom, settings: Fit, console: Console) -> None:
    model = found.model
    counted = "Counted " if settings.components is None else "Separated "
    dry = ", without the late echoes" * model.dereverberate_
    shares = [(str(k), f"{share:.0%}") for k, share in enumerate(model.explained_variance_ratio_)]
    console.say(
        f"{counted}{count(model.n_components_, 'source')}, each as microphone {model.reference_} "
        f"hears it{dry}.\n{table(('source', 'power'), shares)}",
        mixing="room",
        method=model.method_,
        n_components=model.n_components_,
        rank=model.rank_,
        reference=model.reference_,
        dereverberate=model.dereverberate_,
        explained_variance_ratio=model.explained_variance_ratio_,
    )


def write_report(
    path: Path,
    signals: Prepared,
    model: ConvolutiveModel,
    files: Sequence[Path],
    clean_command: Sequence[str | Path],
    console: Console,
) -> None:
    from unbraid.report import write_room_report

    console.working("Drawing the report")
    write_room_report(
        path,
        model,
        rooms.silent_in_gaps(signals),
        clean_command=clean_command,
        title=reporting.title_of(files),
    )
