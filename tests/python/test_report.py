"""What the report's figures say, checked against known sources."""

import tracemalloc
from dataclasses import replace

import matplotlib.pyplot as plt
import mne
import numpy as np
import pytest
from scipy import signal, stats

import unbraid
from bench import scenes
from unbraid import report
from unbraid.io.formats.mne_objects import channels_of
from unbraid.report import _survey
from unbraid.report._component_charts import describe_components
from unbraid.report._scalp import PIXELS, scalp_layouts
from unbraid.report._signal_charts import cleaning_charts
from unbraid.report._subject import Subject, channels_from

plt.switch_backend("agg")


@pytest.fixture(scope="module")
def head():
    scene = scenes.head()
    model = unbraid.fit(scene.X, n_components=5)
    return scene, model, scene.components_of(model.transform(scene.X))


def subject_of(model, X, sample_rate=None, info=None, **given):
    channels = channels_from(model, None, info)
    return Subject.of(model, X, sample_rate=sample_rate, channels=channels, **given)


def describe(model, X, array=None, **given):
    return describe_components(subject_of(model, X, **given), array)


def layouts_of(info):
    return scalp_layouts(channels_of(info))


def test_survey_in_blocks_equals_the_obvious_sums(head, monkeypatch):
    scene, model, _ = head
    monkeypatch.setattr(_survey, "BLOCK_VALUES", 40_000)
    survey = subject_of(model, [scene.X[:5001], scene.X[5001:]], scene.sample_rate).survey
    sources = model.transform(scene.X).T
    bins = np.split(sources, survey.bin_starts[1:], axis=1)
    np.testing.assert_allclose(survey.high.T, [part.max(axis=1) for part in bins], atol=1e-5)
    np.testing.assert_allclose(survey.low.T, [part.min(axis=1) for part in bins], atol=1e-5)
    np.testing.assert_allclose(survey.kurtosis, stats.kurtosis(sources, axis=1), rtol=1e-3)
    frequencies, power = signal.welch(sources, scene.sample_rate, nperseg=512, detrend=False)
    np.testing.assert_allclose(survey.frequencies, frequencies)
    for k, source in enumerate(sources):
        counts = np.histogram(source, 80, (-5, 5))[0]
        np.testing.assert_allclose(survey.shares(k) * len(source), counts, atol=2)
        assert np.corrcoef(np.log(survey.power[k, 1:-1]), np.log(power[k, 1:-1]))[0, 1] > 0.9


@pytest.mark.parametrize("rate", [200, None])
def test_away_from_the_head_only_references_and_hum_give_labels(head, rate):
    scene, model, (blink, _, hum, heart, _) = head
    references = {
        "VEOG": ("eog", scene.sources[:, 0] + 1e4),
        "chest": ("ecg", -scene.sources[:, 3]),
    }
    labels = subject_of(model, scene.X, rate, references=references).labels
    named = {k: name for k, name in enumerate(labels.names) if name != "other"}
    assert named == {blink: "eyes", heart: "heart"} | ({hum: "mains"} if rate else {})


@pytest.mark.parametrize(("rate", "reason"), [(240, "60 Hz"), (400, None), (170, None)])
def test_only_a_mains_frequency_is_hum(head, rate, reason):
    scene, model, (_, _, tone, _, _) = head  # a tone at a quarter of the rate
    labels = subject_of(model, scene.X, rate).labels
    assert (reason in labels.reasons[tone]) if reason else labels is None


def test_before_and_after_are_the_channel_and_what_removal_leaves(head):
    scene, model, (blink, _, hum, _, _) = head
    subject = subject_of(model, scene.X, 100, scenes.head_info(), removed=[blink, hum])
    own = describe_components(subject)[blink].effect[0]
    for chart, removed in ((own, [blink]), (cleaning_charts(subject).traces[0], [blink, hum])):
        c = scenes.ELECTRODES.index(chart.caption.split()[0])
        samples = np.round(100 * chart.shapes[0].x).astype(int)
        for line, X in zip(chart.shapes, (scene.X, model.remove(scene.X, removed)), strict=True):
            np.testing.assert_allclose(line.y, 1e6 * (X - model.mean_)[samples, c], atol=1e-2)
    assert np.ptp(own.shapes[0].y) > 10 * np.ptp(own.shapes[1].y)

    before, after = cleaning_charts(subject).spectra.shapes
    hertz, power = signal.welch(
        np.array([scene.X, model.remove(scene.X, [blink, hum])]),
        100,
        nperseg=256,
        noverlap=0,
        axis=1,
    )
    fall = np.subtract(*10 * np.log10(power.sum(axis=2)))
    np.testing.assert_allclose(
        (before.y - after.y)[2:], np.interp(before.x, hertz, fall)[2:], atol=0.05
    )


def test_stretches_left_out_are_shown_and_not_measured(head):
    scene, model, _ = head
    X, weight = scene.X.copy(), np.ones(len(scene.X))
    X[2000:2400], X[6000:6200], weight[2000:2400] = np.nan, 1, 0
    subject = subject_of(replace(model, left_out_=[[6000, 6200]]), X, 200, sample_weight=weight)
    bands = describe_components(subject)[0].traces[0].shapes[0]
    assert sorted(set(bands.x)) == [10, 12, 30, 31]
    whole = subject_of(model, scene.X, 200).survey
    np.testing.assert_allclose(subject.survey.kurtosis, whole.kurtosis, rtol=0.2)


@pytest.mark.parametrize("positions", [True, False])
@pytest.mark.parametrize(("name", "x", "y"), [("Fz", 0, 1), ("C3", -1, 0), ("P4", 1, -1)])
def test_scalp_map_has_the_nose_up_and_left_on_the_left(positions, name, x, y):
    spelled = [f"{electrode.upper()}." for electrode in scenes.ELECTRODES]
    info = scenes.head_info() if positions else mne.create_info(spelled, 200, "eeg")
    (layout,) = layouts_of(info)
    image = layout.image(1.0 * (np.array(scenes.ELECTRODES) == name))
    row, column = np.array(np.unravel_index(image.argmax(), image.shape)) * 2 / PIXELS - 1
    assert [np.sign(value) * (abs(value) > 0.2) for value in (column, row)] == [x, y]


def test_scalp_map_paints_no_pole_beyond_the_sensors():
    (layout,) = layouts_of(scenes.head_info())
    image = layout.image(np.array([name[0] in "CP" for name in scenes.ELECTRODES], dtype=float))
    assert image.min() > -0.2


def test_channels_of_unknown_place_get_no_map():
    assert layouts_of(mne.create_info(["Fp1-F7", "a", "b", "c", "d", "Cz"], 200, "eeg")) == []


def test_each_sensor_type_gets_a_map(data_dir):
    path = data_dir / "meg" / "sample_audvis_trunc_raw_sss.fif"
    layouts = layouts_of(mne.io.read_info(path, verbose=False))
    assert [(len(on.channels), len(on.places)) for on in layouts] == [
        (60, 60),
        (102, 102),
        (204, 102),
    ]


def test_beams_pass_their_emitter_and_null_the_other():
    array = unbraid.LinearArray(8, 0.5)
    scene = scenes.emitters(array, [-20, 35])
    model = unbraid.fit(scene.X, n_components=2, method="jade")
    components = describe(model, scene.X, array=array)
    for component, own, other in zip(components, (-20, 35), (35, -20), strict=True):
        beam, arrival = component.patterns[0].shapes
        assert arrival.x[0] == pytest.approx(own, abs=0.5)
        assert np.interp(own, beam.x, beam.y) > -1
        assert np.interp(other, beam.x, beam.y) < -25


def test_complex_spectrum_tells_negative_frequencies_from_positive():
    tones = np.exp(2j * np.pi * np.outer(np.arange(4000), [-0.2, 0.1])) * [2, 1]
    X = tones @ np.array([[1, 0.5j], [0.5, 1]])
    components = describe(unbraid.fit(X, method="jade"), X, sample_rate=1000)
    peaks = [c.spectrum.shapes[0].x[c.spectrum.shapes[0].y.argmax()] for c in components]
    assert peaks == pytest.approx([-200, 100], abs=5)


class Repeated:
    """A long recording that is never in memory, with one spike."""

    def __init__(self, period, n_samples, spike):
        self.period, self.spike = period, spike
        self.shape, self.dtype = (n_samples, period.shape[1]), period.dtype

    def __getitem__(self, rows):
        positions = np.arange(rows.start, rows.stop)
        block = self.period.take(positions, axis=0, mode="wrap")
        block[positions == self.spike] = 500
        return block


def test_long_recording_takes_bounded_memory_and_keeps_its_spike(tmp_path, monkeypatch):
    period = np.random.default_rng(0).laplace(size=(50_000, 4)).astype(np.float32)
    model = unbraid.fit(period, method="fastica")
    diagnosis = model.diagnose(period)
    monkeypatch.setattr(_survey, "BLOCK_VALUES", 1 << 16)
    X = Repeated(period, 3_000_000, spike=1_234_567)
    tracemalloc.start()
    report.write_report(tmp_path / "report.html", model, X, diagnosis=diagnosis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6  # the recording has 48 MB
    survey = subject_of(model, X).survey
    spike = survey.bin_starts[(survey.high - survey.low).max(axis=0).argmax()]
    assert 0 <= X.spike - spike < 6000


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"channel_names": ["a"]}, "channel_names has 1 channels; the model has 19"),
        ({"references": {"x": ("eog", np.zeros(5))}}, "reference has 5 samples"),
        ({"references": {"x": ("emg", np.zeros(12_000))}}, "'eog' or 'ecg'"),
        ({"references": {"x": ("eog", np.zeros((12_000, 2)))}}, "one signal"),
        ({"sample_rate": 0}, "must be positive"),
        ({"removed": [5]}, "each must be from 0 to 4"),
        ({"audio": True}, "needs a sample_rate"),
    ],
)
def test_bad_arguments_leave_the_old_report(head, tmp_path, given, message):
    scene, model, _ = head
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(ValueError, match=message):
        report.write_report(path, model, scene.X, **given)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("n_samples", "n_components"), [(20, 2), (300, 1), (501, 3)])
def test_small_fits_have_a_report(tmp_path, n_samples, n_components):
    X = np.random.default_rng(0).laplace(size=(n_samples, 3))
    ica = unbraid.ICA(n_components, method="jade").fit(X)
    report.write_report(tmp_path / "report.html", ica, X, sample_rate=8000, audio=True)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<article") == page.count("<audio") == n_components
    assert " nan" not in page


def test_matplotlib_draws_the_same_figures(head):
    scene, model, (blink, *_) = head
    name = r"$\broken{$"
    references = {name: ("eog", scene.sources[:, 0])}
    figure = report.plot_components(
        model, scene.X, [blink], info=scenes.head_info(), references=references
    )
    figure.canvas.draw()
    scalp, envelope, _, spectrum, _ = figure.axes
    assert scalp.images
    assert name in envelope.get_title(loc="left")
    assert spectrum.lines[0].get_xdata()[spectrum.lines[0].get_ydata().argmax()] < 3

    diagnosis = model.diagnose(scene.X)
    assert report.plot_dependence(diagnosis).images[0].get_array().shape[:2] == (5, 5)
    bars = report.plot_expected_sir(diagnosis).patches[0].get_xy()
    assert bars[:, 1].max() == pytest.approx(diagnosis.expected_sir_db.max())
    curve = report.plot_convergence(model).lines[0].get_ydata()
    assert 10 ** curve[-1] == pytest.approx(model.history_[-1, 1])
    plt.close("all")
    with pytest.raises(ValueError, match="from 0 to 4"):
        report.plot_components(model, scene.X, [5])
