"""The stated limits. Input past one is refused before any work is done on it."""

from collections.abc import Sequence
from numbers import Integral

from zoo.errors import InputError

Shape = tuple[int, int, int]  # height, width, channels

MIN_SIDE, MAX_SIDE = 16, 320
MAX_SOURCE_PIXELS = 25_000_000  # of an image to translate, or an export's size
MAX_MAP_CLASSES = 256
MAX_CLASSES = 10_000
MAX_CAPTIONS = 100  # of one image
MAX_FILES = 1_000_000
MAX_FILE_PIXELS = 256_000_000  # phone cameras reach 200 million
MAX_ARRAY_BYTES = 16 * 2**30  # of one .npz array, or the result of one `generate`
PIXELS_AT_ONCE = 400_000  # keeps a batch's activations small, whatever the image size


def check_class_count(count: int) -> None:
    if not isinstance(count, Integral) or not 1 <= count <= MAX_CLASSES:
        raise InputError(f"A model takes from 1 to {MAX_CLASSES:,} classes, not {count!r}.")


def check_file_count(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"The data has more than {MAX_FILES:,} files, the limit. Use a part.")


def check_caption_count(name: str, count: int) -> None:
    if count > MAX_CAPTIONS:
        raise InputError(f"{name} has {count:,} captions, and the limit is {MAX_CAPTIONS}.")


def rows_at_once(shape: tuple[int, ...]) -> int:
    """How many images of that shape go through a generator together."""
    return max(1, PIXELS_AT_ONCE // (shape[0] * shape[1]))


def check_array_bytes(what: str, size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise InputError(
            f"{what} would take {size / 2**30:,.0f} GiB, and the limit is "
            f"{MAX_ARRAY_BYTES // 2**30} GiB. Split it into parts."
        )


def check_source_size(what: str, height: int, width: int) -> None:
    if not 0 < height * width <= MAX_SOURCE_PIXELS:
        raise InputError(
            f"{what} has {width:,} x {height:,} pixels, and a model takes from 1 to "
            f"{MAX_SOURCE_PIXELS:,} in all."
        )


def check_image_shape(shape: Sequence[int]) -> Shape:
    """Return a model's image shape as (height, width, channels), or refuse it."""
    whole = isinstance(shape, Sequence) and all(isinstance(n, Integral) for n in shape)
    if not whole or len(shape) != 3 or shape[2] not in (1, 3):
        raise InputError(f"An image shape is (height, width, 1 or 3 channels), not {shape}.")
    height, width, channels = map(int, shape)
    if not (MIN_SIDE <= height <= MAX_SIDE and MIN_SIDE <= width <= MAX_SIDE):
        raise InputError(
            f"A model's images have sides from {MIN_SIDE} to {MAX_SIDE} pixels, not "
            f"{width}x{height}. When training, --size sets them."
        )
    return height, width, channels


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"A seed is an integer from 0 to {2**32 - 1}, not {seed!r}.")
