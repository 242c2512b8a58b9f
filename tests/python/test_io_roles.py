"""Signals are told from bookkeeping, in any format."""

import numpy as np
import pytest
from made_tables import held, mixed, unfiltered

from unbraid import io
from unbraid.io import channels, roles
from unbraid.io.roles.clocks import sample_rate

N = 3000
ROWS = np.arange(N)
RNG = np.random.default_rng(1)
NOISE = RNG.normal(size=N)
ODD_SIGNALS = {
    "coarse": np.round(RNG.laplace(size=N)),
    "coarse and slow": np.round(3 * np.sin(ROWS / 20) + 0.1 * NOISE),
    "sine": np.sin(ROWS / 7),
    "sawtooth": ROWS / 37.3 % 1,
    "triangle in whole steps": np.abs(ROWS % 40 - 20),
    "square": np.sign(np.sin(ROWS / 50 + 0.1)),
    "square off zero": 2.5 * (ROWS // 80 % 2) + 0.1,
    "fast square": ROWS // 5 % 2,
    "binary": RNG.integers(0, 2, N),
    "spikes": NOISE * (RNG.random(N) < 0.02),
    "bursts": NOISE * (ROWS % 500 < 100),
    "clipped": np.clip(NOISE, -0.3, 0.3),
    "steep drift": ROWS + 8 * NOISE,
    "drift": np.cumsum(NOISE + 0.3),
}


def identified(columns, names=None, rate=None, **stated):
    named = [io.Channel(name) for name in names or (f"ch{k}" for k in range(len(columns)))]
    recording = io.Recording(np.column_stack(columns).astype(float), named, rate, named=bool(names))
    return roles.identify(recording, roles.Statements(**stated))


def picked(*arguments, **keywords):
    return channels.pick(identified(*arguments, **keywords))[0]


@pytest.mark.parametrize("names", [None, ["a", "b", "c"]])
@pytest.mark.parametrize("kind", ODD_SIGNALS)
def test_coarse_periodic_and_binary_signals_are_fitted(kind, names):
    assert picked([ODD_SIGNALS[kind], *mixed(N, 2).T], names) == [0, 1, 2]


@pytest.mark.parametrize("values", [ROWS // 200 % 2, ROWS % 50, N - ROWS, held(N, 4), np.zeros(N)])
def test_a_signal_that_acts_like_bookkeeping_is_named_and_can_be_asked_for(values):
    recording = identified([*mixed(N, 2).T, values], ["a", "b", "odd"])
    picks, notes = channels.pick(recording)
    assert picks == [0, 1]
    assert notes[0].endswith("): odd.")
    assert channels.pick(recording, ["a", "b", "o*"])[0] == [0, 1, 2]


@pytest.mark.parametrize("values", [ROWS // 200 % 2, ROWS / 100, held(N, 4), np.zeros(N)])
def test_a_signals_name_outweighs_its_values(values):
    assert picked([*mixed(N, 2).T, values], ["ch1", "ch2", "ch3"]) == [0, 1, 2]


def test_a_mixture_of_slow_binary_sources_is_all_signals():
    a, b = ROWS // 130 % 2, ROWS // 70 % 2
    assert picked([a + 2 * b, 3 * a + b, ROWS // 900], ["u", "v", "trial"]) == [0, 1]


@pytest.mark.parametrize(
    "names",
    [
        ["thumb", "index", "middle"],
        ["sample1", "sample2", "sample3"],
        ["amplitude", "phase", "response"],
        ["alpha", "beta", "gamma"],
        ["acc_x", "acc_y", "acc_z"],
        ["temp1", "flow", "pressure"],
        ["T1", "T2", "T3"],
        ["C1", "C2", "C3"],
        ["Fx", "Fy", "Fz"],
    ],
)
def test_a_word_of_bookkeeping_or_of_eeg_does_not_decide_alone(names):
    recording = identified(list(mixed(N, 3).T), names, 250)
    assert [channel.type for channel in recording.channels] == ["misc"] * 3


def test_an_unknown_channel_goes_with_the_electrodes_if_it_shares_their_sources():
    recording = identified([*mixed(N, 4).T, NOISE], ["Fz", "Cz", "Pz", "mastoid", "pupil"], 250)
    assert [channel.type for channel in recording.channels] == ["eeg"] * 4 + ["misc"]


def test_a_drifting_temporal_electrode_is_no_clock():
    assert picked([ROWS + 8 * NOISE, *mixed(N, 2).T], ["EEG.T7", "EEG.T8", "EEG.Cz"]) == [0, 1, 2]


def test_offsets_show_unfiltered_eeg_that_has_no_names():
    assert {c.type for c in identified(list(unfiltered(N, 3).T), rate=250).channels} == {"eeg"}
    assert {c.type for c in identified(list(mixed(N, 3).T), rate=250).channels} == {"misc"}


def test_a_stated_count_picks_the_channels_that_are_alike():
    columns = [NOISE / 100, *mixed(N, 3).T, NOISE[::-1] / 50]
    assert picked(columns, count=3) == [1, 2, 3]


@pytest.mark.parametrize(
    ("stamps", "unit", "rate"),
    [
        (np.round(ROWS / 256, 3), None, 256),
        (np.delete(ROWS, ROWS[::70]) / 250, None, 250),
        (ROWS % 300 / 250 - 0.2, None, 250),
        (ROWS / 250 + 60 * (ROWS > 1000) + NOISE / 200, None, 250),
        (1.7e12 + ROWS // 12 * 12 * 1000 // 256, None, 256),
        (ROWS // 30 * 30 / 250 + ROWS % 30 * 2e-5, None, 250),
        (ROWS % 100 / 250 - 0.1, None, 250),
        (ROWS * 4, 1e-3, 250),
        (ROWS / 173.61, None, pytest.approx(173.61)),
        (ROWS * 4, None, None),
    ],
)
def test_the_rate_of_a_clock(stamps, unit, rate):
    assert sample_rate(stamps, unit) == rate


def test_an_array_gets_the_same_choice(tmp_path):
    np.save(tmp_path / "x.npy", np.column_stack([ROWS % 256, mixed(N, 3), ROWS // 500]))
    assert channels.pick(io.read(tmp_path / "x.npy"))[0] == [1, 2, 3]
