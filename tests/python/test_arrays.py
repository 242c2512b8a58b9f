import numpy as np
import pytest
from scipy.io import loadmat

import unbraid
from bench import array_scenes as scenes
from bench import datasets
from bench.beamforming import separate
from unbraid import LinearArray
from unbraid.constraints import Pattern, Sector


def test_steering_follows_the_stated_sign():
    array = LinearArray(5, 0.3)
    expected = np.exp(2j * np.pi * 0.3 * np.outer(np.arange(5), np.sin(np.radians([-40, 10]))))
    np.testing.assert_allclose(array.steering([-40, 10]), expected)
    np.testing.assert_allclose(array.steering(10), expected[:, 1])


@pytest.mark.parametrize("array", [LinearArray(2), LinearArray(8, 0.25), LinearArray(128)])
def test_directions_invert_steering_at_any_scale_and_phase(array):
    degrees = np.linspace(-88, 88, 45)
    found = array.directions(array.steering(degrees) * 1e-200 * np.exp(1j * degrees))
    np.testing.assert_allclose(found, degrees, atol=1e-3)


def test_a_beam_pattern_is_the_power_passed():
    array, degrees = LinearArray(6), np.linspace(-90, 90, 19)
    rows = datasets.random_mixing(6, 2, is_complex=True).T
    expected = np.abs(rows @ array.steering(degrees)).T ** 2 / (6 * np.sum(np.abs(rows) ** 2, 1))
    np.testing.assert_allclose(array.beam_pattern(rows, degrees), expected)
    assert array.beam_pattern(array.steering(20).conj(), 20) == pytest.approx(1)


def test_a_wide_spacing_is_said_to_be_ambiguous():
    array = LinearArray(8, 1.0)
    with pytest.warns(UserWarning, match="ambiguous.*30 degrees"):
        (found,) = array.directions(array.steering(50))
    assert abs(found) < 30
    assert array.aliases(found) == [pytest.approx(50)]
    assert not LinearArray(8, 0.5).ambiguity
    with pytest.warns(UserWarning, match="aliases"):
        Sector(array, -5, 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LinearArray(1), "n_sensors is 1"),
        (lambda: LinearArray(4.5), "n_sensors is 4.5"),
        (lambda: LinearArray(4, 0), "spacing is 0"),
        (lambda: LinearArray(4).steering(91), "-90 to 90"),
        (lambda: LinearArray(4).directions(np.ones((3, 2))), "4 sensors"),
        (lambda: LinearArray(4).directions(np.zeros(4)), "zero"),
        (lambda: LinearArray(4).beam_pattern(np.ones((2, 3)), [0]), "4 sensors"),
    ],
)
def test_bad_geometry_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("n_sensors", [8, 128])
def test_the_papers_example(n_sensors):
    scene = scenes.paper_scene(n_sensors)
    for constrained, expected in ((False, [-10, 20, 30]), (True, [-10])):
        found = separate(scene, constrained=constrained)
        np.testing.assert_allclose(found.directions, expected, atol=0.5)
        assert min(found.sir_db) > 25


def test_the_papers_own_threshold_fits_eight_sensors():
    scene = scenes.paper_scene(8)
    model = unbraid.fit(scene.X, constraints=[Pattern(scene.array.steering(-5), 0.9)])
    assert not len(model.compromises_)
    assert scenes.sir_db(model.components_[0], scene.mixing) > 25


def test_the_example_draws_its_figure(tmp_path):
    from examples.beamforming import main

    main(str(tmp_path / "figure.png"))
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_a_sector_gives_its_source_in_every_random_scene():
    for seed in range(200):
        scene, (low, high) = scenes.random_sector_scene(seed)
        model = unbraid.fit(scene.X, constraints=[Sector(scene.array, low, high)])
        (direction,) = scene.array.directions(model.mixing_)
        assert scenes.sir_db(model.components_[0], scene.mixing) > 15, seed
        assert abs(direction - scene.directions[0]) < 1, seed
        assert not len(model.compromises_), seed
        assert np.all(np.diff(model.history_[:, 0]) >= 0), seed


WIDE = LinearArray(128, scenes.PAPER_SPACING)
TWO_BEAMWIDTHS = np.degrees(2 / (128 * scenes.PAPER_SPACING))
NEIGHBOURS = [scenes.PAPER_SECTOR[0] - TWO_BEAMWIDTHS, scenes.PAPER_SECTOR[1] + TWO_BEAMWIDTHS]


@pytest.mark.parametrize("n_components", [None, 3])
def test_a_wide_sector_holds_every_direction_and_passes_over_its_neighbours(n_components):
    sources = datasets.named_sources(["uniform", "laplace", "exponential"], 2000)
    for direction in np.linspace(*scenes.PAPER_SECTOR, 12):
        scene = scenes.receive(WIDE, sources, [direction, *NEIGHBOURS], [0, 10, 10])
        constraints = [Sector(WIDE, *scenes.PAPER_SECTOR)]
        model = unbraid.fit(scene.X, constraints=constraints, n_components=n_components)
        assert not len(model.compromises_)
        assert scenes.sir_db(model.components_[0], scene.mixing) > 20
        assert WIDE.directions(model.mixing_) == pytest.approx([direction], abs=0.1)


def test_an_empty_sector_is_refused_or_where_noise_can_meet_it_a_compromise():
    X = scenes.receive(WIDE, datasets.laplace(2, 2000), NEIGHBOURS).X
    constraints = [Sector(WIDE, *scenes.PAPER_SECTOR)]
    with pytest.raises(ValueError, match=r"highest possible match with the sector is 0\.0"):
        unbraid.fit(X, constraints=constraints, n_components="mdl")
    with pytest.warns(UserWarning, match="compromise"):
        unbraid.fit(X, constraints=constraints)


@pytest.mark.filterwarnings("ignore:a spacing of")
def test_the_array_recording_agrees_with_a_beam_scan(data_dir):
    recording = loadmat(data_dir / "array/client_x1_for_az.mat")
    array, degrees = LinearArray(4, 0.07935 / 0.0844486), np.linspace(-30, 30, 1201)
    scanned, found = [], []
    for frame in range(1, 21):
        for row in recording[f"output_samples_frame_{frame}"]:
            power = np.sum(np.abs(array.steering(degrees).conj().T @ row) ** 2, axis=1)
            scanned.append(degrees[power.argmax()])
            found.append(array.directions(unbraid.fit(row.T, method="jade").mixing_)[0])
    assert np.median(found) == pytest.approx(np.median(scanned), abs=1)
