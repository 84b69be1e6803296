"""One module an entry: its networks, its losses and its `train_step`."""

import zoo.framework  # noqa: F401
