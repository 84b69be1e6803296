"""Imports Keras without its backend's start-up noise. Import this before `keras`."""

import os

from zoo.errors import InputError
from zoo.terminal import silenced

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

with silenced():
    try:
        import keras
    except (ImportError, ValueError) as error:
        raise InputError(
            f"Keras cannot load its backend ({error}). Set KERAS_BACKEND to tensorflow, or to jax "
            "once the jax extra is installed."
        ) from error

    if keras.config.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.list_physical_devices()  # the first look for a GPU is loud too

__all__ = ["keras"]
