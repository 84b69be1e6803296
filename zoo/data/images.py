"""Image files as cameras, scanners and editors write them, turned into plain uint8 pixels."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from zoo.data.source import Shape
from zoo.errors import InputError
from zoo.limits import MAX_FILE_PIXELS
from zoo.pictures import to_image

pillow_heif.register_heif_opener()

# A file's content decides among these; its extension does not.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "HEIF")
# What the decoders raise on a damaged file.
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)
GREY_MODES = ("1", "L", "LA", "I", "F", "I;16", "I;16B", "I;16L", "I;16N")
ORIENTATION = 0x0112
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Decoded(NamedTuple):
    pixels: np.ndarray
    white: int  # the stored value that was taken for white


@contextlib.contextmanager
def reading_images() -> Iterator[None]:
    """Pillow's own pixel limit is below a phone's largest photos; `file_shape` applies ours."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


def file_shape(path: Path) -> Shape | None:
    """The upright shape, from the header alone. None if the file is no image."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            (width, height), mode = image.size, image.mode
            # The base class reads only the header's EXIF; PNG's own would decode the pixels.
            if image.format != "TIFF" and Image.Image.getexif(image).get(ORIENTATION) in range(
                5, 9
            ):
                width, height = height, width
    except UNREADABLE:
        return None
    if width * height > MAX_FILE_PIXELS:
        raise InputError(
            f"{path} has {width:,} x {height:,} pixels, and the limit is {MAX_FILE_PIXELS:,}. "
            "Shrink or remove it."
        )
    return height, width, 1 if mode in GREY_MODES else 3


def decode(path: Path, shape: Shape) -> Decoded:
    """Upright, on white where it is transparent, scaled to cover `shape` and cropped to it."""
    with Image.open(path, formats=FORMATS) as file:
        side = 2 * max(shape[:2])
        file.draft(None, (side, side))  # a JPEG decodes much faster at a fraction of its size
        raw_mode = _raw_mode(file)
        image = _upright(file)
        if image.mode in GREY_MODES[3:]:
            image = _deep_grey(image)
        elif ";16" in raw_mode:
            image = _deep_colour(image, path)
        elif raw_mode in ("L;2", "L;4") and "transparency" in image.info:
            # Pillow stretches such pixels to 0..255, but not the value that marks clear ones.
            top = 2 ** int(raw_mode[-1]) - 1
            image.info["transparency"] = (image.info["transparency"] & top) * (255 // top)
        elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
            with contextlib.suppress(ImageCms.PyCMSError):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(
                    image, io.BytesIO(profile), srgb, outputMode="RGB"
                )  # type: ignore[assignment]
        return Decoded(_fit(image, shape), image.info.get("white", 255))


def _upright(file: Image.Image) -> Image.Image:
    """Not `exif_transpose`, which also rewrites the EXIF block and fails on any bad tag in it."""
    file.load()  # a TIFF turns itself here, and drops its tag
    turn = UPRIGHT.get(file.getexif().get(ORIENTATION, 1))
    return file if turn is None else file.transpose(turn)


def fit_array(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """The same for a uint8 array of shape (height, width, channels)."""
    if pixels.shape == shape:
        return pixels
    return _fit(to_image(pixels), shape)


def _fit(image: Image.Image, shape: Shape) -> np.ndarray:
    height, width, channels = shape
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert("L" if channels == 1 else "RGB")
    return np.asarray(ImageOps.fit(image, (width, height), Image.Resampling.LANCZOS)).reshape(shape)


def _raw_mode(file: Any) -> str:
    """How the file stores its pixels, such as "RGB;16B". It is known only until they are loaded."""
    arguments = file.tile[0].args if file.format in ("PNG", "TIFF") and file.tile else ""
    return arguments if isinstance(arguments, str) else str(arguments[0])


def _to_8_bits(values: np.ndarray, clear: np.ndarray) -> Image.Image:
    """A 16-bit image with no value above 4095 is a 12-bit sensor's, and is scaled as that."""
    levels = (1, 255, 4095) if values.dtype.kind == "f" else (4095,)
    white = next((level for level in levels if np.nanmax(values) <= level), 65535)
    pixels = np.clip(np.nan_to_num(values * np.float32(255 / white)) + 0.5, 0, 255).astype(np.uint8)
    pixels[clear] = 255
    image = Image.fromarray(pixels)
    image.info["white"] = white
    return image


def _deep_grey(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    return _to_8_bits(values, values == image.info.get("transparency"))


def _deep_colour(image: Image.Image, path: Path) -> Image.Image:
    """Pillow keeps each 16-bit value's high byte. Reading with swapped bytes gives the low one."""
    if image.mode not in ("RGB", "RGBA"):
        return image
    with Image.open(path, formats=FORMATS) as file:
        layout, _, order = _raw_mode(file).partition(";16")
        if layout not in ("RGB", "RGBA"):
            return image
        swapped = f"{layout};16{'L' if order == 'B' else 'B'}"
        file.tile = [
            t._replace(args=swapped if isinstance(t.args, str) else (swapped, *(t.args or ())[1:]))
            for t in file.tile
        ]
        low = np.asarray(_upright(file))
    high = np.asarray(image)
    values = (high.astype(np.uint16) << 8 | low)[..., :3]
    result = _to_8_bits(values, np.all(values == image.info.get("transparency"), axis=-1))
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result
