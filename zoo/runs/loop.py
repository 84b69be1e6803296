"""The training loop of a run."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from zoo.data.batches import Batches
from zoo.runs.journal import GLIMPSES, Journal, is_scoring_step
from zoo.runs.request import Budget
from zoo.terminal import say
from zoo.training.model import ZooModel

SAVE_SECONDS = 55  # so that a kill loses less than a minute
BAR = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"


def lead(model: ZooModel, batches: Batches, budget: Budget, journal: Journal, devices: Any) -> None:
    """Train until the budget is spent. `model.record` says how far the run has come."""
    train = devices.stepper(model)
    saved_at = time.monotonic()
    started_at = saved_at - model.record.seconds
    spent = budget.spent(model.record.steps, model.record.seconds)
    shown: dict[str, str] = {}
    bar = tqdm(total=budget.total, initial=spent, bar_format=BAR, smoothing=0.02, mininterval=1)
    with bar, _deferred_interrupt() as interrupt:
        while spent < budget.total:
            record = model.record
            devices.from_chief(np.array(True))
            losses = train(batches[record.steps])
            record.steps += 1
            record.images_seen += batches.size
            record.seconds = time.monotonic() - started_at
            spent = budget.spent(record.steps, record.seconds)
            # The end is scored anyway, so a score just before it is not worth its time.
            is_due = is_scoring_step(record.steps) and not budget.ends_soon(record.seconds)
            journal.note_step(losses, is_due)

            is_scored = is_due or spent >= budget.total
            if record.steps in GLIMPSES and not is_scored:  # scoring draws the same grid
                journal.glimpse()
            if is_scored:
                shown = journal.score_and_save()
                saved_at = time.monotonic()
            elif time.monotonic() - saved_at > SAVE_SECONDS:
                journal.save(quickly=True)
                saved_at = time.monotonic()
            if interrupt.is_set():
                journal.save()
                say(f"Stopped and saved at step {record.steps:,}. The same command goes on.")
                raise KeyboardInterrupt
            state = {"step": str(record.steps)} | {k: f"{v:.2f}" for k, v in losses.items()}
            bar.set_postfix(state | shown, refresh=False)
            bar.update(min(spent, budget.total) - bar.n)


def follow(model: ZooModel, batches: Batches, devices: Any) -> None:
    """A worker other than the chief: it writes nothing, and steps for as long as it is told to."""
    train, step = devices.stepper(model), int(model.step.numpy())
    with _deferred_interrupt():
        while devices.from_chief(np.array(False)):
            train(batches[step])
            step += 1


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C, or a polite kill, waits for the step to end. A second one does not."""
    asked = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield asked
        return

    def handle(number: int, frame: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
