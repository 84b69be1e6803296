"""From a source on disk to images and their conditions. No framework, except for `tfds:`."""

from zoo.data.dataset import Dataset
from zoo.data.loader import Size, Sources, load_data

__all__ = ["Dataset", "Size", "Sources", "load_data"]
