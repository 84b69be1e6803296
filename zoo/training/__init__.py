"""What every entry shares: the base model, losses, random numbers, averaging, backend glue."""

import zoo.framework  # noqa: F401
