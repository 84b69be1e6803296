"""Imports Keras without its backend's start-up noise. Import this before `keras`."""

import os

from zoo.terminal import silenced

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

with silenced():
    import keras

    keras.ops.zeros(())  # devices are probed, aloud, on first use

__all__ = ["keras"]
