"""From a source on disk to labelled images of one shape. No framework, except for `tfds:`."""

from zoo.data.dataset import Dataset
from zoo.data.loader import Size, Sources, load_data

__all__ = ["Dataset", "Size", "Sources", "load_data"]
