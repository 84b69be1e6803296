"""The order of training. A batch depends only on the seed and the step, so a restart replays it."""

import functools

import numpy as np

from zoo.data.dataset import Dataset


class Batches:
    """Epochs in shuffled order or, if `balanced`, every class equally often."""

    def __init__(self, data: Dataset, size: int, seed: int, balanced: bool = False) -> None:
        self.data, self.size, self.seed, self.balanced = data, size, seed, balanced
        self.indices = data.training
        self.classes = [members for members in data.by_class(self.indices) if len(members)]
        self._epoch = functools.lru_cache(maxsize=2)(self._shuffled)

    def _shuffled(self, epoch: int) -> np.ndarray:
        return np.random.RandomState([self.seed, epoch]).permutation(self.indices)

    def __getitem__(self, step: int) -> tuple[np.ndarray, ...]:
        if self.balanced:
            draws = np.random.RandomState([self.seed, step]).rand(self.size, 2).tolist()
            groups = [(self.classes[int(a * len(self.classes))], b) for a, b in draws]
            chosen = np.array([members[int(b * len(members))] for members, b in groups])
        else:
            positions = range(step * self.size, (step + 1) * self.size)
            places = (divmod(position, len(self.indices)) for position in positions)
            chosen = np.array([self._epoch(epoch)[place] for epoch, place in places])
        return self.data.batch(chosen)
