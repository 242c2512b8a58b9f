"""Labels, against sources whose origin is known."""

import json
import subprocess
import sys

import mne
import numpy as np
import pytest
from scipy import signal

import unbraid
from bench import scenes
from bench.cleaning import measures
from bench.cleaning import scenes as recordings
from unbraid import _iclabel
from unbraid._labels import label_prepared
from unbraid._positions import positions_of
from unbraid.io.recording import Channel

HEAD = ["eyes", "brain", "mains", "heart", "muscle"]


def unmixed(sources):
    """A model whose components are the sources, each spread evenly over the channels."""
    n = sources.shape[1]
    mixing = np.random.default_rng(0).choice([-1.0, 1.0], (n + 8, n))
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    fields = np.linalg.pinv(mixing), mixing, np.zeros(n + 8), np.full(n, 1 / n)
    model = unbraid.Model(*fields, "jade", n, len(sources), "tolerance", np.zeros((0, 2)))
    return model, sources @ mixing.T


def label_sources(sources, rate, **options):
    model, X = unmixed(np.column_stack(sources))
    channels = [Channel(f"m{k}", "mag") for k in range(X.shape[1])]
    return label_prepared(model, X, sample_rate=rate, channels=channels, **options)


@pytest.fixture(scope="module")
def head():
    scene = scenes.head()
    model = unbraid.fit(scene.X, n_components=5)
    raw = mne.io.RawArray(scene.X.T, scenes.head_info(), verbose="error")
    return raw, model, scene.components_of(model.transform(scene.X))


@pytest.mark.parametrize("form", ["raw", "epochs", "recording", "no positions", "no names"])
def test_each_source_gets_its_name(head, form):
    raw, model, order = head
    given = raw.copy()
    if form == "epochs":
        given = mne.make_fixed_length_epochs(raw, 4, preload=True, verbose="error")
    elif form == "recording":
        given = unbraid.io.from_mne(raw)
    elif form != "raw":
        given.set_montage(None)
    if form == "no names":
        given.rename_channels(lambda name: f"E{raw.ch_names.index(name)}")
    labels = unbraid.label(model, given)
    assert [labels.names[k] for k in order] == HEAD
    assert labels.artefacts == sorted(set(order) - {order[1]})
    assert any("ICLabel" in reason for reason in labels.reasons) == (form != "no names")
    assert ((labels.confidence >= 0.5) & (labels.confidence <= 1)).all()
    assert "50 Hz" in labels.reasons[order[2]]
    assert labels.of("Heart", "eyes", "channel-noise") == sorted([order[0], order[3]])
    assert [entry["label"] for entry in json.loads(json.dumps(labels.to_dict()))] == labels.names
    with pytest.raises(ValueError, match="no label 'eye'; there are brain, eyes"):
        labels.of("eye")


@pytest.mark.parametrize("rate", [128, 250, 2048])
def test_artefacts_are_known_by_their_course_alone(rate):
    rng = np.random.default_rng(rate)
    t = np.arange(60 * rate) / rate
    made = [recordings.blinks(rng, t), recordings.saccades(rng, t), *recordings.heartbeats(rng, t)]
    made += [recordings.muscle(rng, t), recordings.mains(rng, t)]
    noisy = [x / x.std() + 0.1 * rng.normal(size=len(t)) for x in made]
    labels = label_sources(noisy, rate)
    assert labels.names == ["eyes", "eyes", "heart", "heart", "muscle", "mains"]
    assert labels.artefacts == list(range(6))


@pytest.mark.parametrize("seed", range(3))
def test_what_only_resembles_an_artefact_stays(seed):
    rng, rate = np.random.default_rng(seed), 250
    t = np.arange(90 * rate) / rate

    def noise():
        return rng.normal(size=len(t))

    def pink():
        slow = signal.lfilter([1], [1, -0.97], noise())
        return slow / slow.std()

    alpha, bursts = np.sin(2 * np.pi * 10 * t), np.exp(pink())
    sources = {
        "steady alpha": alpha + 0.05 * noise(),
        "alpha that waxes once a second": alpha * np.sin(np.pi * t) ** 4 + 0.05 * pink(),
        "bursts of gamma": np.sin(2 * np.pi * 40 * t) * bursts + 0.3 * pink(),
        "bursts of beta": np.sin(2 * np.pi * 22 * t) * bursts + 0.3 * pink(),
        "slow waves": pink(),
        "bursts of slow waves": pink() * np.exp(np.sin(0.5 * t)),
        "an evoked response each second": pink() + np.exp(-(((t % 1 - 0.3) / 0.05) ** 2)),
        "sensor noise": noise(),
        "heavy-tailed noise": rng.laplace(size=len(t)),
        "a trace of hum": pink() + 0.3 * np.sin(2 * np.pi * 50 * t),
    }
    labels = label_sources(list(sources.values()), rate)
    assert {list(sources)[k]: labels.reasons[k] for k in labels.artefacts} == {}


def test_references_name_what_has_no_shape():
    rng = np.random.default_rng(0)
    wander, other = signal.lfilter([1], [1, -0.98], rng.normal(size=(2, 12_000)))
    ragged = rng.normal(size=12_000)
    references = {
        "VEOG": ("eog", wander + 1e4 + np.linspace(0, 50, 12_000)),
        "chest": ("ecg", -ragged + rng.normal(size=12_000)),
        "unplugged": ("ecg", np.zeros(12_000)),
        "lost": ("eog", np.full(12_000, np.nan)),
    }
    assert label_sources([wander, ragged, other], 200).artefacts == []
    labels = label_sources([wander, ragged, other], 200, references=references)
    assert (labels.of("eyes"), labels.of("heart"), labels.artefacts) == ([0], [1], [0, 1])
    assert "with VEOG" in labels.reasons[0]


def test_a_popping_electrode_is_channel_noise():
    scene = scenes.head()
    pops = np.zeros(len(scene.X))
    pops[np.random.default_rng(0).choice(len(pops), 8)] = 4e-4
    X = scene.X + np.outer(signal.lfilter([1], [1, -0.97], pops), np.equal(scenes.ELECTRODES, "P3"))
    model = unbraid.fit(X, n_components=6, method="infomax")
    labels = unbraid.label(model, mne.io.RawArray(X.T, scenes.head_info(), verbose="error"))
    (k,) = labels.of("channel noise")
    assert "P3" in labels.reasons[k]
    assert np.abs(model.mixing_[:, k]).argmax() == scenes.ELECTRODES.index("P3")


def test_gaps_and_samples_of_no_weight_are_ignored():
    scene = scenes.head()
    model, X = unmixed(scene.sources)
    X[1000:1500], X[7000:7300] = np.nan, 1e6 * np.random.default_rng(0).normal(size=(300, 13))
    weight = np.ones(len(X))
    weight[7000:7300] = 0
    options = {"sample_rate": 200, "channels": [Channel(f"m{k}", "mag") for k in range(13)]}
    assert label_prepared(model, X, sample_weight=weight, **options).names == HEAD
    assert "too little" in label_prepared(model, X * np.nan, **options).reasons[0]
    with pytest.raises(ValueError, match="sample rate"):
        label_prepared(model, X, **options | {"sample_rate": None})


@pytest.mark.parametrize(("n_samples", "rate"), [(2, 250), (30, 250), (500, 0.5), (500, 1e6)])
def test_too_little_to_judge_removes_nothing(n_samples, rate):
    model, X = unmixed(np.random.default_rng(0).normal(size=(n_samples, 11)))
    channels = [Channel(name, "eeg") for name in scenes.ELECTRODES]
    labels = label_prepared(model, X, sample_rate=rate, channels=channels)
    assert labels.artefacts == []
    assert np.isfinite(labels.confidence).all()


@pytest.mark.parametrize("with_references", [True, False])
def test_meg_loses_its_eyes_and_heart_and_keeps_its_brain(with_references):
    scene = recordings.meg(7, with_references, n_places=16, seconds=60)
    ica = unbraid.mne.fit_ica(scene.raw.copy().filter(1, None, verbose="error"), 36, "infomax")
    labels, model = unbraid.label(ica, scene.raw), unbraid.mne.from_mne(ica)
    found = np.abs(model.components_ @ scene.patterns).argmax(axis=0)
    assert [labels.names[k] for k in found[:4]] == scene.kinds[:4]
    assert labels.artefacts == sorted(found[:4])


@pytest.mark.parametrize(("n_channels", "seed"), [(14, 51), (32, 50)])
def test_planted_artefacts_go_and_planted_brain_stays(data_dir, n_channels, seed):
    scene = recordings.planted(n_channels, seed)
    model = unbraid.fit(scene.raw.copy().filter(1, None, verbose="error").get_data().T)
    removed = unbraid.label(model, scene.raw).artefacts
    operator = np.eye(n_channels) - model.mixing_[:, removed] @ model.components_[removed]
    left = measures.shares_left(operator, scene.patterns)
    assert (left[:4] < 0.1).all()
    assert (left[4:] > 0.5).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("rate", [128, 500])
def test_iclabel_gets_the_features_of_its_own_package(monkeypatch, rate):
    from mne_icalabel.iclabel import get_iclabel_features, run_iclabel

    info = mne.create_info(scenes.ELECTRODES, 200, "eeg")
    places = positions_of([Channel(name, "eeg") for name in scenes.ELECTRODES])
    info.set_montage(
        mne.channels.make_dig_montage(
            dict(zip(info.ch_names, 0.09 * np.array(places), strict=True)), coord_frame="head"
        )
    )
    with mne.use_log_level("error"):
        raw = mne.io.RawArray(scenes.head().X.T, info).resample(rate).set_eeg_reference()
        raw.filter(2, 100 if rate > 200 else None)
        ica = unbraid.mne.fit_ica(raw, 5, "infomax")
        # Its features depend on the sources' size, which ours takes to be 5 µV.
        theirs = get_iclabel_features(
            mne.io.RawArray(raw.get_data() * 5e-6 / ica.pre_whitener_, raw.info), ica
        )
    seen, run = [], _iclabel.probabilities

    def spy(*features, n_threads):
        seen.extend([*map(np.array, features), run(*features)])
        return seen[-1]

    monkeypatch.setattr(_iclabel, "probabilities", spy)
    unbraid.label(ica, raw)
    for ours, feature in zip(seen, theirs, strict=False):
        assert np.abs(ours - feature.reshape(-1, 5).T).mean(axis=1).max() < 0.03
    np.testing.assert_allclose(seen[-1], run_iclabel(*theirs, backend="onnx"), atol=0.1)


@pytest.mark.parametrize(
    ("names", "placed"),
    [
        (["EEG Fp1-Ref", "Fc5.", "T3", "O2-A1", "Fp1-F7"], [True, True, True, True, False]),
        ([f"{row}{k}" for row in "ABC" for k in range(1, 9)], [False] * 24),
    ],
)
def test_standard_names_give_positions(names, placed):
    assert [at is not None for at in positions_of([Channel(n, "eeg") for n in names])] == placed


def test_labels_wait_for_no_large_import():
    script = """
import sys, numpy as np, unbraid
from unbraid.io.recording import Channel, Recording
names = "Fp1 Fp2 F7 F3 F4 F8 T7 C3 C4 T8 P3 P4 O1 O2".split()
X = np.random.default_rng(0).laplace(size=(2000, 14))
recording = Recording(X, [Channel(name, "eeg") for name in names], 200)
unbraid.label(unbraid.fit(X, method="fastica"), recording)
print(*sorted({"onnxruntime", "mne", "mne_icalabel", "scipy", "torch"} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.split() == ["onnxruntime"], run.stderr
