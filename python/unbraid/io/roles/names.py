"""What a channel's name and unit say about it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from unbraid.io import units

TYPE_WORDS = {
    **{name: name for name in ("eeg", "seeg", "ecog", "dbs", "eog", "ecg", "emg", "resp")},
    **dict.fromkeys(("sao2", "spo2", "temp", "bio"), "bio"),
    **dict.fromkeys(("misc", "light", "sound"), "misc"),
    "ekg": "ecg",
}
"""EDF+ puts a signal's type before its name, as in "EOG left"."""
WORDS_OF = {
    "stim": "d?trig(ger)?s?|status|stim?|stimulus|events?|markers?|annotations?|labels?",
    "time": "(time)?stamps?|times?|zeit|temps|tiempo|clock|elapsed|date(time)?|unix|utc|t|ts"
    "|(milli|micro|[mu])?sec(ond)?s?|ms|millis|micros|min(utes)?",
    "index": "index|idx|samples?|counter|count|cnt|frames?|packets?|packages?|n?seq(uence)?"
    "|rows?|n|nr|no|num(ber)?|ticks?",
    "label": "class(es)?|cond(ition)?|trials?|epochs?|blocks?|runs?|session|subj(ect)?|target"
    "|participant|state|phase|stage|id|code|category|group|task|flags?|button|key|response|cue"
    "|digital|di|dio|ttl|sync|valid(ation)?|interpolated",
    "quality": "cq|eq|hsi|quality|contact|imp(edance)?|batt?(ery)?|rssi|horseshoe|headband",
    "motion": "(acc(el(erometer|eration)?)?|gyr(o(scope)?)?|magnetometer|quat(ernion)?)[xyzw]?"
    "|mag[xyz]|mot(ion)?|imu|roll|pitch|yaw",
    "auxiliary": "aux(iliary)?|analog|other|unused|reserved|temp(erature)?|ppg|pow|pm"
    "|delta|theta|alpha|beta[lh]?|gamma|attention|meditation",
}
"""The words of each kind of bookkeeping. Of two kinds in one name, the earlier counts."""
KIND_PATTERNS = {kind: re.compile(words) for kind, words in WORDS_OF.items()}
UNIT_KINDS = {
    **dict.fromkeys(("g", "m/s2", "m/s^2", "m/s²", "deg/s", "°/s", "dps", "rad/s"), "motion"),
    **dict.fromkeys(("ohm", "kohm", "ω", "kω"), "quality"),
}
SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisec", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microsec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
SIGNAL_WORD = re.compile(
    r"ch|chan(nel)?|lead|electrode|sig(nal)?|source|ic|mic|sensor|[hv]?eog|e[xecmk]g"
)
ELECTRODE = re.compile(
    r"(?<![a-z\d])(fp|af|f[ct]?|cp?|tp?|po?|o|i)(z|[1-9]|10)h?(?![a-z\d])", re.IGNORECASE
)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


def words(name: str) -> list[str]:
    """ "EEG.RawCq2" has the words eeg, raw and cq."""
    return [word.casefold() for word in WORD.findall(name)]


def kinds(name: str, unit: str = "") -> list[str]:
    """The kinds of bookkeeping that the channel may be, the likeliest first."""
    found = words(ELECTRODE.sub(" ", name))  # The T of T7 is no time.
    found += [name.lower().replace(" ", "").replace("_", "")]
    named = [kind for kind, word in KIND_PATTERNS.items() if any(map(word.fullmatch, found))]
    by_unit = "time" if unit.casefold() in SECONDS_IN else UNIT_KINDS.get(unit.casefold())
    return [*named, by_unit] if by_unit else named


def is_trigger(name: str) -> bool:
    return "stim" in kinds(name)


def stated_type(name: str) -> str | None:
    return TYPE_WORDS.get(name.lower().partition(" ")[0])


def is_signal(name: str) -> bool:
    return bool(ELECTRODE.search(name)) or any(map(SIGNAL_WORD.fullmatch, words(name)))


def is_voltage(unit: str) -> bool:
    return units.in_si(unit)[0] == "V"


def is_microvolts(unit: str) -> bool:
    return units.conversion(unit, "µV") == 1


def electrodes(names: Sequence[str]) -> list[bool]:
    """Which names are those of EEG: the 10-10 system's, or with the word EEG or EXG.

    C1, C2, C3 only number some columns, and Fx, Fy, Fz are the axes of a force.
    """
    lowered = [name.lower() for name in names]
    places = [ELECTRODE.search(name) for name in lowered]
    present = {place[0] for place in places if place} | set(lowered)

    def is_telling(row: str) -> bool:
        return len(row) > 1 or not (
            f"{row}x" in present or (f"{row}1" in present and f"{row}z" not in present)
        )

    is_system = sum(is_telling(place[1]) for place in places if place) > 1
    return [
        bool(is_system and place) or not {"eeg", "exg"}.isdisjoint(words(name))
        for name, place in zip(names, places, strict=True)
    ]


def seconds_in(name: str, unit: str) -> float | None:
    """The length of a clock's unit, where the unit or the name gives it."""
    spelled = [unit.casefold(), *reversed(words(name))]
    return next((SECONDS_IN[word] for word in spelled if word in SECONDS_IN), None)
