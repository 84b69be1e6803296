"""The few things that `keras.ops` cannot say, for the backend in use.

`tensorflow_backend` and `jax_backend` offer the same names.
"""

import importlib
from typing import Any

import keras

from zoo.errors import unknown

BACKENDS = ("tensorflow", "jax")

if keras.config.backend() not in BACKENDS:
    raise unknown("KERAS_BACKEND", keras.config.backend(), BACKENDS)

backend: Any = importlib.import_module(f"zoo.training.{keras.config.backend()}_backend")
