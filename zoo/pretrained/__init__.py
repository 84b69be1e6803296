"""ImageNet networks whose features we borrow. They are fetched once, and never saved or trained."""

import zoo.framework  # noqa: F401
