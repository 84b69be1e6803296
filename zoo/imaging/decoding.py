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

from zoo.errors import InputError
from zoo.imaging import to_image
from zoo.limits import MAX_FILE_PIXELS, Shape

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


Picture = Path | Image.Image | np.ndarray  # an array is (height, width, channels)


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
    image = read_picture(path, least_side=2 * max(shape[:2]))
    return Decoded(fit(image, shape), image.info.get("white", 255))


def read_stored(picture: Picture) -> Image.Image:
    """Upright, with the values that the file holds: those of a label map are no brightness."""
    if isinstance(picture, np.ndarray):
        return to_image(picture)
    with _opened(picture) as file:
        image = _upright(file)
        image.format = file.format
        return image


def _opened(picture: Path | Image.Image) -> contextlib.AbstractContextManager[Image.Image]:
    if isinstance(picture, Path):
        return Image.open(picture, formats=FORMATS)
    return contextlib.nullcontext(picture)


def read_picture(picture: Picture, least_side: int | None = None) -> Image.Image:
    """Upright and in 8 bits. With `least_side`, a JPEG is decoded faster, at a smaller size."""
    if isinstance(picture, np.ndarray):
        return to_image(picture)
    with _opened(picture) as file:
        if least_side:
            file.draft(None, (least_side, least_side))
        raw_mode = _raw_mode(file) if isinstance(picture, Path) else ""
        image = _upright(file)
        if image.mode in GREY_MODES[3:]:
            image = _deep_grey(image)
        elif ";16" in raw_mode and isinstance(picture, Path):
            image = _deep_colour(image, picture)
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
        return image


def _upright(file: Image.Image) -> Image.Image:
    """Not `exif_transpose`, which also rewrites the EXIF block and fails on any bad tag in it."""
    file.load()  # a TIFF turns itself here, and drops its tag
    turn = UPRIGHT.get(file.getexif().get(ORIENTATION, 1))
    return file if turn is None else file.transpose(turn)


def fit_array(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """The same for a uint8 array of shape (height, width, channels)."""
    if pixels.shape == shape:
        return pixels
    return fit(to_image(pixels), shape)


def fit(image: Image.Image, shape: Shape) -> np.ndarray:
    height, width, channels = shape
    image = ImageOps.fit(on_white(image, channels), (width, height), Image.Resampling.LANCZOS)
    return np.asarray(image).reshape(shape)


def half(image: Image.Image, left: bool) -> Image.Image:
    """Of two pictures side by side."""
    start = 0 if left else image.width - image.width // 2
    part = image.crop((start, 0, start + image.width // 2, image.height))
    part.format = image.format
    return part


def on_white(image: Image.Image, channels: int) -> Image.Image:
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("L" if channels == 1 else "RGB")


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
