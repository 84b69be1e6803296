"""Imports Keras without its backend's start-up noise. Import this before `keras`."""

import os

from zoo.terminal import silenced

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

with silenced():
    import keras

    if keras.config.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.list_physical_devices()  # the first look for a GPU is loud too

__all__ = ["keras"]
