"""Sound files: tags that survive, and headers that misstate the length."""

import struct

import numpy as np
import pytest
import soundfile
from recordings import X, scale_channel

from unbraid import io

pytestmark = pytest.mark.usefixtures("short_blocks")
CUES = b"cue " + struct.pack("<I", 28) + b"\1\0\0\0" + bytes(range(24))


def write_tagged(path, subtype, **options):
    with soundfile.SoundFile(path, "w", 8000, 3, subtype, **options) as file:
        if path.suffix != ".w64":
            file.title, file.artist = "Größe", "Somebody"
        file.write(X)
    return soundfile.read(path)[0]


@pytest.mark.parametrize(
    ("name", "subtype", "options"),
    [
        *(("x.wav", subtype, {}) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")),
        ("x.wav", "PCM_24", {"format": "WAVEX"}),
        ("x.wav", "PCM_24", {"endian": "BIG"}),
        ("x.wav", "DOUBLE", {"format": "RF64"}),
        ("x.w64", "PCM_16", {}),
        ("x.aiff", "PCM_24", {}),
        ("x.aiff", "PCM_S8", {}),
        ("x.aiff", "FLOAT", {}),
        ("x.aiff", "PCM_16", {"endian": "LITTLE"}),
    ],
)
def test_only_the_changed_samples_differ(tmp_path, name, subtype, options):
    source, middle, target = (tmp_path / f"{k}{name}" for k in range(3))
    values = write_tagged(source, subtype, **options)
    np.testing.assert_array_equal(io.read(source).data[:], values)
    assert scale_channel(source, middle, -1) == []
    np.testing.assert_array_equal(soundfile.read(middle)[0], values * [1, -1, 1])
    scale_channel(middle, target, -1)
    assert target.read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("WAV", "PCM_U8"), ("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("WAV", "ULAW")],
)
def test_chunks_and_the_channel_mask_survive_a_change_to_floats(tmp_path, container, subtype):
    values = write_tagged(tmp_path / "x.wav", subtype, format=container)
    content = bytearray((tmp_path / "x.wav").read_bytes() + CUES)
    if container != "RF64":
        content[4:8] = struct.pack("<I", len(content) - 8)
    if container == "WAVEX":
        content[40:44] = struct.pack("<I", 0x103)
    (tmp_path / "x.wav").write_bytes(content)
    assert "floats" in scale_channel(tmp_path / "x.wav", tmp_path / "y.wav", 64)[0]
    with soundfile.SoundFile(tmp_path / "y.wav") as file:
        assert (file.subtype, file.title) == ("FLOAT", "Größe")
        np.testing.assert_array_equal(file.read(), values * [1, 64, 1])
    written = (tmp_path / "y.wav").read_bytes()
    assert written.endswith(CUES)
    assert struct.unpack_from("<I", written, 4)[0] == len(written) - 8
    assert container != "WAVEX" or written[40:44] == content[40:44]


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize("known_length", [True, False])
def test_flac_keeps_its_comments_and_pictures(tmp_path, subtype, known_length):
    values = write_tagged(tmp_path / "x.flac", subtype)
    content = bytearray((tmp_path / "x.flac").read_bytes())
    application = b"\2\0\0\x08" + b"made" + b"here"
    content[42:42] = application
    if not known_length:
        content[22:26] = bytes(4)
    (tmp_path / "x.flac").write_bytes(content)
    scale_channel(tmp_path / "x.flac", tmp_path / "y.flac", -1)
    with soundfile.SoundFile(tmp_path / "y.flac") as file:
        assert (file.subtype, file.title, file.artist) == (subtype, "Größe", "Somebody")
        np.testing.assert_array_equal(file.read(), values * [1, -1, 1])
    assert application in (tmp_path / "y.flac").read_bytes()
    scale_channel(tmp_path / "x.flac", tmp_path / "y.wav", -1)
    assert soundfile.SoundFile(tmp_path / "y.wav").title == "Größe"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.flac", "y.flac", "y.wav"]


def wav_header(size):
    fields = struct.pack("<IHHIIHH", 16, 1, 2, 8000, 32000, 4, 16)
    total = struct.pack("<I", min(size + 36, 2**32 - 1))
    return b"RIFF" + total + b"WAVEfmt " + fields + b"data" + struct.pack("<I", size)


@pytest.mark.parametrize(
    ("stated", "real"),
    [
        (0, 4000),
        (2**32 - 1, 4000),
        (2**31 - 2**12, 4000),
        (4000, 400_000),
        (2**31 - 2**12, 3 * 2**30),
        (2**32 - 1, 2**32 + 2**20),
        (4000, 2**32 + 4000),
    ],
)
def test_a_wav_whose_header_understates_its_length_is_read_whole(tmp_path, stated, real):
    with (tmp_path / "x.wav").open("wb") as file:
        file.write(wav_header(stated))
        file.seek(real - 4, 1)  # A hole takes no room.
        file.write(struct.pack("<hh", 2**14, -(2**13)) + CUES * (real % 2**32 == stated))
    opened = io.read(tmp_path / "x.wav")
    assert opened.data.shape == (real // 4, 2)
    np.testing.assert_array_equal(opened.data[-1:], [[0.5, -0.25]])


def test_mp3_gives_the_same_samples_however_it_is_sliced(tmp_path):
    tones = 0.4 * np.sin(np.outer(np.arange(20_000), [0.17, 0.4]))
    soundfile.write(tmp_path / "x.mp3", tones, 16_000)
    opened = io.read(tmp_path / "x.mp3")
    assert (opened.data.shape, opened.sample_rate) == (tones.shape, 16_000)
    whole = soundfile.read(tmp_path / "x.mp3")[0]
    np.testing.assert_allclose(opened.data[7001:9000], whole[7001:9000], atol=1e-6)
    assert np.std(opened.data[:] - tones) < 0.02
    with pytest.raises(ValueError, match="must end in"):
        io.write(tmp_path / "y.mp3", opened)
