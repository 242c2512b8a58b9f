import pickle
import tracemalloc

import numpy as np
import pytest
import soundfile
from rooms import responses, room, snr, voice
from scipy.signal import fftconvolve
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import unbraid
from unbraid import ConvolutiveICA, _core

RATE = 8000


def fit(x, n_components=None, rate=RATE, **options):
    return ConvolutiveICA(n_components, rate, **options).fit(x)


@pytest.fixture(scope="module")
def scene():
    x, images = room(2, 3)
    x.flags.writeable = False
    return x, images, fit(x)


@pytest.mark.parametrize(
    ("n_speakers", "n_microphones", "rate"),
    [(2, 2, 8000), (3, 3, 8000), (4, 4, 8000), (2, 6, 8000), (2, 2, 11025), (2, 2, 48000)],
)
def test_sources_are_as_microphone_0_hears_them_loudest_first(n_speakers, n_microphones, rate):
    x, images = room(n_speakers, n_microphones, rate=rate)
    sources = ConvolutiveICA(n_speakers, rate).fit_transform(x)
    assert snr(sources, images[:, 0]).min() > 8
    assert np.all(np.diff(sources.var(axis=0)) < 0)


@pytest.mark.parametrize(("n_speakers", "n_microphones"), [(1, 2), (1, 4), (2, 2), (2, 5), (3, 6)])
def test_sources_are_counted(n_speakers, n_microphones):
    assert fit(room(n_speakers, n_microphones, seed=1)[0]).n_components_ == n_speakers


def test_fewer_components_than_speakers_are_the_loudest():
    x, images = room(3, 4)
    assert snr(fit(x, 2).transform(x), images[:, 0, :2]).min() > 10


def test_spare_microphones_help():
    x, images = room(2, 6)
    few, all_six = (snr(fit(part, 2).transform(part), images[:, 0]) for part in (x[:, ::5], x))
    assert all_six.mean() > few.mean() + 1


def test_images_and_remove(scene):
    x, images, model = scene
    found = model.images(x)
    assert snr(found, images).min() > 10
    np.testing.assert_array_equal(found[:, 0], model.transform(x))
    np.testing.assert_allclose(model.remove(x, [1]), x - found[:, :, 1], atol=1e-7)
    np.testing.assert_array_equal(model.remove(x, []), x)
    shares = found[:, 0].var(axis=0) / x[:, 0].var()
    np.testing.assert_allclose(model.explained_variance_ratio_, shares, rtol=1e-3)


def test_the_filters_separate_other_sound_in_the_same_room():
    x, images = room(seconds=16)
    half = len(x) // 2
    assert snr(fit(x[:half], 2).transform(x[half:]), images[half:, 0]).min() > 8


def test_dry_sources_lack_the_late_echoes():
    rng = np.random.default_rng(2)
    voices = np.array([voice(rng, 10 * RATE, RATE) * gain for gain in (1, 0.7)])[:, :, None]
    filters = responses(rng, 2, 4, RATE, reverberation=1)
    x = fftconvolve(voices, filters, axes=1).sum(axis=0)[: 10 * RATE]
    early = fftconvolve(voices, filters[:, : RATE // 16], axes=1)[:, : 10 * RATE, 0].T
    wet, dry = fit(x, 2), fit(x, 2, dereverberate=True)
    assert np.all(snr(dry.transform(x), early) > snr(wet.transform(x), early) + 2)
    np.testing.assert_array_equal(dry.images(x), wet.images(x))


def test_threads_do_not_change_the_bits(scene):
    x = scene[0]
    one, three = (ConvolutiveICA(None, RATE, n_threads=n).fit_transform(x) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("name", _core.instruction_sets()[:-1])
def test_every_instruction_set_separates(scene, name):
    x, images, model = scene
    expected, before = model.transform(x), _core.instruction_set()
    _core.use_instruction_set(name)
    try:
        np.testing.assert_allclose(model.transform(x), expected, atol=1e-5)
        assert snr(fit(x).transform(x), images[:, 0]).min() > 10
    finally:
        _core.use_instruction_set(before)


def test_a_fit_reports_progress_and_can_be_cancelled(scene):
    from unbraid._room_model import fit_room

    def cancel(stage, iteration, change):
        if stage == "refining":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_room(scene[0], RATE, progress=cancel)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_the_scale_does_not_matter(scene, scale):
    x, _, model = scene
    np.testing.assert_array_equal(fit(x * scale).transform(x * scale) / scale, model.transform(x))


def test_precision_and_layout_are_kept_or_ignored(scene):
    x, _, model = scene
    single = model.transform(np.asfortranarray(x, np.float32))
    assert single.dtype == np.float32
    assert snr(single, model.transform(x)).min() > 80
    assert model.transform(x[:5]).shape == (5, 2)
    assert model.transform(x[:0]).shape == (0, 2)


def test_saving_loading_and_pickling(scene, tmp_path):
    x = scene[0]
    for model in (fit(x, dereverberate=True), fit(room(1, 3)[0])):
        model.metadata = {"place": "kitchen"}
        model.save(tmp_path / "room.npz")
        for copy in (unbraid.load(tmp_path / "room.npz"), pickle.loads(pickle.dumps(model))):
            assert isinstance(copy, ConvolutiveICA)
            assert (copy.sample_rate, copy.dereverberate) == (RATE, model.dereverberate)
            assert copy.metadata == {"place": "kitchen"}
            np.testing.assert_array_equal(copy.transform(x), model.transform(x))
    with pytest.raises(NotFittedError):
        clone(model).transform(x)
    with pytest.raises(ValueError, match="a room's model"):
        unbraid.Model.load(tmp_path / "room.npz")


@pytest.mark.parametrize(
    "damage",
    [
        lambda entries: entries.pop("responses"),
        lambda entries: entries.update(unmixing=entries["unmixing"][:-1]),
        lambda entries: entries.update(crosstalk=entries["crosstalk"] * np.nan),
        lambda entries: entries.update(mean=entries["mean"][:2]),
        lambda entries: entries.update(header=str(entries["header"]).replace('"hop"', '"skip"')),
    ],
)
def test_a_damaged_file_is_refused(scene, tmp_path, damage):
    scene[2].save(tmp_path / "room.npz")
    entries = dict(np.load(tmp_path / "room.npz"))
    damage(entries)
    np.savez(tmp_path / "room.npz", **entries)
    with pytest.raises(ValueError, match="damaged"):
        unbraid.load(tmp_path / "room.npz")


def _dead(x):
    x[:, 2] = 0


def _copied(x):
    x[:, 2] = x[:, 1]


def _clipped(x):
    x[:, 2] = np.clip(x[:, 2], -0.15, 0.15)


def _silent(x):
    x[3 * RATE : 4 * RATE] = 0


def _offset(x):
    x += [5, -300, 0.1]


@pytest.mark.parametrize("spoil", [_dead, _copied, _clipped, _silent, _offset])
def test_awkward_input_is_still_separated(scene, spoil):
    x, images = scene[0].copy(), scene[1]
    spoil(x)
    model = fit(x)
    assert np.isfinite(model.images(x)).all()
    assert snr(model.transform(x)[5 * RATE :], images[5 * RATE :, 0]).min() > 7


def test_a_dead_first_microphone_hands_over_to_the_next(scene):
    x = scene[0] * [0, 1, 1]
    with pytest.warns(UserWarning, match="as microphone 1 hears"):
        model = fit(x)
    assert snr(model.transform(x), scene[1][:, 1]).min() > 8


def test_copies_of_one_microphone_hold_one_source(scene):
    x = scene[0][:, [0, 0]]
    assert fit(x).n_components_ == 1
    with pytest.warns(UserWarning, match="only 1 of the 2 microphones"):
        assert np.isfinite(fit(x, 2).transform(x)).all()


def test_32_microphones_are_taken():
    x, images = room(2, 32, seconds=5)
    assert snr(fit(x).transform(x), images[:, 0]).min() > 10


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:, :1], {}, "at least 2 microphones"),
        (lambda x: np.tile(x, 11), {}, "at most 32 microphones"),
        (lambda x: x.T, {}, "samples x channels"),
        (lambda x: x, {"n_components": 4}, "3 microphones can separate at most 3"),
        (lambda x: x, {"n_components": 0}, "at least 1"),
        (lambda x: x, {"n_components": 1.5}, "a count"),
        (lambda x: x, {"rate": 0}, "sample_rate is 0"),
        (lambda x: x, {"rate": None}, "sample_rate is None"),
        (lambda x: x[: RATE // 2], {}, "too short"),
        (lambda x: x[:0], {}, "too short"),
        (lambda x: x * (np.arange(len(x)) < RATE // 2)[:, None], {}, "without its digital silence"),
        (np.zeros_like, {}, "silent"),
        (lambda x: x + 0j, {}, "real"),
        (lambda x: np.insert(x, 7, [0, np.nan, 0], 0), {}, "NaN at sample 7 of channel 1"),
    ],
)
def test_refusals_name_the_cause(scene, change, options, message):
    with pytest.raises(ValueError, match=message):
        fit(change(scene[0]), **options)


def test_wrong_use_of_a_model_is_refused(scene):
    x, _, model = scene
    with pytest.raises(ValueError, match="features"):
        model.transform(x[:, :2])
    with pytest.raises(ValueError, match="no component 2"):
        model.remove(x, [2])


@pytest.fixture(scope="module")
def meeting():
    """Five minutes. Two take turns, with a long pause; a third speaks once, for eight seconds."""
    seconds = np.arange(300 * RATE) / RATE
    turn = seconds // 15 % 3
    speaking = np.column_stack([turn != 0, turn != 1, (seconds > 203) & (seconds < 211)])
    speaking[(seconds > 100) & (seconds < 140)] = False
    return room(3, 4, 300, speaking=speaking * 1.0)


def test_speakers_keep_their_outputs_through_a_long_recording(meeting):
    x, images = meeting
    sources = ConvolutiveICA(None, RATE).fit_transform(x)
    assert sources.shape[1] == 3
    for part in np.split(np.arange(len(x)), 30):
        errors = (sources[part] - images[part, 0]).var(axis=0)
        assert errors.max() < 0.1 * x[part, 0].var() + 1e-6


def test_blocks_join_without_a_seam_even_in_place(meeting, tmp_path, monkeypatch):
    monkeypatch.setattr("unbraid._room_model.BLOCK_BYTES", 1)
    x = meeting[0][: 100 * RATE].copy()
    model = fit(x, 2)
    whole = model.remove(x, [0])
    tracemalloc.start()
    written = model.images(x, out=tmp_path / "images.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * written.nbytes
    np.testing.assert_allclose(x - written[:, :, 0], whole, atol=1e-5)
    np.testing.assert_allclose(model.remove(x, [0], out=x), whole, atol=1e-5)
    np.testing.assert_allclose(
        model.model_.lazy_sources(meeting[0])[12345:23456], written[12345:23456, 0], atol=1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_room_is_told_from_an_instantaneous_mixture(seed):
    rng = np.random.default_rng(seed)
    x, images = room(2, 2 + seed, seconds=3, seed=seed)
    panned = images[:, 0] @ rng.normal(size=(2, 2 + seed)) + 1e-3 * rng.normal(size=x.shape)
    assert _core.is_convolutive(x, RATE, 0)
    assert not _core.is_convolutive(panned, RATE, 0)
    assert not _core.is_convolutive(x[: RATE // 2], RATE, 0)


def test_a_live_recording_of_two_women(data_dir):
    images = np.stack([soundfile.read(p)[0] for p in sorted(data_dir.glob("rooms/sisec/*"))], 2)
    images = images[:, :, np.argsort(-images[:, 0].var(axis=0))]
    sources = ConvolutiveICA().fit_transform(images.sum(axis=2))
    assert snr(sources, images[:, 0]).min() > 12
