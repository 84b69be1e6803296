"""Image files as people have them."""

import numpy as np
import png
import pytest
import tifffile
from conftest import SHARED, needs_shared
from PIL import Image

from zoo import InputError
from zoo.data import load_data
from zoo.imaging import decoding

ORANGE = (230, 120, 30)
RAMP = np.tile(np.linspace(0, 1, 32), (32, 1))


def read(path, shape=(32, 32, 3)):
    return decoding.decode(path, shape).pixels.astype(int)


@pytest.mark.parametrize(
    ("format", "mode"),
    [(format, "RGB") for format in decoding.FORMATS]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("PNG", "RGBA"), ("WEBP", "RGBA")],
)
def test_formats_under_a_wrong_extension(tmp_path, format, mode):
    image = Image.new("RGB", (90, 50), ORANGE)
    image = image.quantize() if mode == "P" else image.convert(mode)
    (tmp_path / "a").mkdir()
    image.save(tmp_path / "a" / "фото 写真.JPG", format)
    data = load_data(tmp_path)
    assert data.image_shape == (64, 64, 3)
    assert np.abs(data.images(np.array([0])).astype(int) - ORANGE).max() <= 4


@pytest.mark.parametrize("mode", ["RGBA", "P", "LA"])
def test_junk_under_clear_pixels_becomes_white(tmp_path, mode):
    pixels = np.random.RandomState(0).randint(0, 256, (64, 64, 4), np.uint8)
    pixels[..., 3] = 0
    pixels[:, 32:] = (0, 0, 0, 255)
    image = Image.fromarray(pixels)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "a.png")
    result = read(tmp_path / "a.png")
    assert result[:, :12].min() == 255 and result[:, 20:].max() == 0


@pytest.mark.parametrize("white", [65535, 4095])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("kind", ["png", "tiff<", "tiff>", "tiff-zlib"])
def test_a_deep_ramp_is_still_a_ramp(tmp_path, white, colour, kind):
    wanted = np.dstack([RAMP, RAMP.T, 1 - RAMP] if colour else [RAMP])
    values, path = (wanted * white).round().astype(np.uint16), tmp_path / "ramp"
    if kind == "png":
        png.from_array(values.reshape(32, -1), "RGB;16" if colour else "L;16").save(path)
    else:
        options = {"compression": "zlib"} if "zlib" in kind else {"byteorder": kind[-1]}
        tifffile.imwrite(path, values.squeeze(), **options)
    assert np.abs(read(path, wanted.shape) - wanted * 255).max() <= 1


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_exif_rotation(tmp_path, format):
    upright = np.zeros((48, 32, 3), np.uint8)
    upright[:24, :16] = 255
    exif = Image.Exif()
    exif[decoding.ORIENTATION] = 6
    path = tmp_path / "photo"
    Image.fromarray(np.rot90(upright)).save(path, format, exif=exif.tobytes(), quality=95)
    assert decoding.file_shape(path) == (48, 32, 3)
    assert np.abs(read(path, (48, 32, 3)) - upright).mean() < 3


def test_resizing_keeps_a_square_square(tmp_path):
    pixels = np.zeros((100, 300), np.uint8)
    pixels[25:75, 125:175] = 255
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    bright = read(tmp_path / "wide.png", (32, 32, 1))[..., 0] > 127
    assert bright.any(0).sum() == bright.any(1).sum() == 16


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "a").mkdir()
    with (tmp_path / "a" / "huge.png").open("wb") as file:
        png.Writer(20_000, 20_000).write_preamble(file)
        png.write_chunk(file, b"IDAT")
    with pytest.raises(InputError, match="huge.png has 20,000 x 20,000 pixels"):
        load_data(tmp_path)


@needs_shared
def test_pngsuite_against_another_decoder():
    paths = sorted((SHARED / "image_formats" / "pngsuite").glob("*.png"))
    assert len(paths) == 161
    wrong = []
    for path in paths:
        reader = png.Reader(bytes=path.read_bytes())
        reader.preamble()
        reader.sbit = None  # a hint, which viewers ignore
        width, height, rows, info = reader.asRGBA()
        rgba = np.array(list(map(list, rows))).reshape(height, width, 4) / (
            2 ** info["bitdepth"] - 1
        )
        wanted = 255 * (rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:])
        if np.abs(read(path, wanted.shape) - wanted).max() > 2:
            wrong.append(path.name)
    assert not wrong


@needs_shared
def test_all_eight_orientations_come_out_upright():
    first, *others = map(
        read, sorted((SHARED / "image_formats" / "exif_orientation").glob("*.jpg"))
    )
    assert len(others) == 7
    assert max(np.abs(other - first).mean() for other in others) < 3


def test_a_bad_exif_tag_does_not_cost_the_photo(tmp_path):
    exif = Image.Exif()
    exif[decoding.ORIENTATION], exif[0x010F] = 6, "a maker"
    # The maker's text becomes the resolution, which must be a number.
    mistyped = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02")
    Image.fromarray(np.uint8(RAMP * 255)).save(tmp_path / "a.jpg", exif=mistyped, dpi=(72, 72))
    assert np.abs(read(tmp_path / "a.jpg")[..., 0] - RAMP.T * 255).mean() < 2


def test_a_mix_of_12_and_16_bits_is_named(tmp_path, capsys):
    (tmp_path / "a").mkdir()
    for top in (4000, 60000):
        Image.fromarray(np.uint16(RAMP * top)).save(tmp_path / "a" / f"{top}.png")
    load_data(tmp_path)
    assert "brighter than the rest: a/4000.png." in capsys.readouterr().err
