"""One sitting of a run: builds or restores the model, trains it, and hands back the best."""

import contextlib
import os
import platform
from typing import Any

import numpy as np

from zoo import registry
from zoo.data import Dataset
from zoo.data.batches import Batches
from zoo.errors import InputError, listing
from zoo.files import PathLike
from zoo.framework import keras
from zoo.loading import load, public_name, restore
from zoo.record import Record
from zoo.runs import fine_tuning, loop, request
from zoo.runs.folder import RunFolder
from zoo.runs.journal import Journal
from zoo.runs.request import NOT_INHERITED, Budget, Plan
from zoo.settings import make, names, still_open
from zoo.terminal import say
from zoo.training.backend import backend
from zoo.training.model import ZooModel
from zoo.training.networks import seeded_weights
from zoo.training.watch import state_variables


class Session:
    def __init__(
        self,
        entry: str | ZooModel,
        data: Dataset,
        folder: RunFolder,
        asked: dict[str, Any],
        from_model: PathLike | None,
    ) -> None:
        self.data, self.folder = data, folder
        given = None if isinstance(entry, str) else entry
        kind = registry.entry_class(entry) if isinstance(entry, str) else type(entry)
        self.run_settings = registry.reader_class(data.condition.kind).Settings
        self.devices = backend.Devices(given)
        stored = folder.stored_plan()
        name = registry.entry_name(kind)
        self.parent: Any = None
        if from_model and not folder.last.exists():
            self.parent = load(from_model, runtime="keras")
            if (other := registry.entry_name(type(self.parent))) != name:
                raise InputError(f"{from_model} belongs to the entry {other}, and not to {name}.")
            if (taken := self.parent.condition.kind) != data.condition.kind:
                raise InputError(
                    f"{from_model} takes {taken}, and the data has {data.condition.kind}."
                )

        known = {*names(kind.Settings), *names(self.run_settings)}
        known -= request.NOT_FOR_FINE_TUNING if from_model else set()
        suggested = still_open(kind.Settings, data.default_settings(), asked)
        values = {key: value for key, value in suggested.items() if key in known}
        if self.parent:
            values |= {
                k: v for k, v in vars(self.parent.settings).items() if k not in NOT_INHERITED
            }
        if stored and stored.entry == name:
            values |= stored.settings
        if given is not None:
            values |= self._fit_to_data(given, asked)
        settings = request.complete(kind.Settings, self.run_settings, values | asked)
        self.plan = Plan(
            name,
            (data if given is None else given).condition.arguments(),
            list(data.image_shape),
            data.fingerprint,
            settings,
            public_name(from_model) if from_model else None,
            {key: settings[key] for key in asked},
        )
        folder.check_plan(self.plan)
        self.plan = stored or self.plan
        if stored and stored.from_model and not self.parent and not folder.last.exists():
            raise InputError(f"The run in {folder.path} starts --from {stored.from_model}.")
        if self.plan.settings["batch_size"] % self.devices.count:
            raise InputError(f"batch_size must be a multiple of the {self.devices.count} replicas.")
        with self.devices.scope():
            self.model = self._build(kind) if given is None else given
            self.model.condition = self.model.condition.trained_on(data.condition)
            if not self.model.compiled:
                self.model.compile()

    def _fit_to_data(self, model: ZooModel, asked: dict[str, Any]) -> dict[str, Any]:
        """A user's model has its settings already. It learns the data's class names."""
        if fixed := asked.keys() - {"seed", *names(self.run_settings)}:
            raise InputError(f"Give these to the model's constructor: {listing(sorted(fixed))}.")
        model.condition = model.condition.trained_on(self.data.condition)
        if model.image_shape != self.data.image_shape:
            raise InputError(f"The model's image shape is {model.image_shape}. Leave out size.")
        own = {
            k: v for k, v in vars(model.settings).items() if k != "augment" or model.chose_augment
        }
        return own | {"dtype": model.dtype_policy.name}

    def _build(self, kind: type[ZooModel]) -> ZooModel:
        own = {k: v for k, v in self.plan.settings.items() if k not in names(self.run_settings)}
        with seeded_weights(own["seed"]):
            return kind(image_shape=self.plan.image_shape, **self.plan.condition, **own)

    def run(self, budget: Budget, tensorboard: bool) -> ZooModel:
        model, folder, settings = self.model, self.folder, self.plan.settings
        seed, own = settings["seed"], {key: settings[key] for key in names(model.settings)}
        model.settings = make(model.Settings, own)  # a user's model takes the seed and `augment`
        model.train_function = None  # one that a user's `fit` compiled has the earlier settings
        batches = Batches(self.data, settings["batch_size"], seed, settings.get("balanced", False))
        if not self.devices.is_chief:
            self._share_state()
            model.prepare_training()
            loop.follow(model, batches, self.devices)
            return model

        with folder.claimed(self.plan):
            self._restore()
            self._share_state()
            model.prepare_training()
            record = model.record
            finished = budget.spent(record.steps, record.seconds) >= budget.total
            with contextlib.closing(Journal(folder, model, self.data, tensorboard)) as journal:
                try:
                    if finished:
                        say(
                            f"The run in {folder.path} is finished: {record.steps:,} steps in "
                            f"{record.seconds / 60:.1f} minutes. A larger budget extends it."
                        )
                        if not folder.best.exists():  # it was stopped before its first score
                            journal.score_and_save()
                    else:
                        self._announce(budget)
                        loop.lead(model, batches, budget, journal, self.devices)
                finally:
                    self.devices.from_chief(np.array(False))  # lets the other workers go
                restore(model, folder.checkpoint())
                if not (finished and folder.report.exists()):
                    journal.write_report()
        say(f"The best model, of step {model.record.steps:,}, is {folder.checkpoint()}.")
        return model

    def _restore(self) -> None:
        model = self.model
        if self.folder.last.exists():
            restore(model, self.folder.last)
            return
        origin = self.parent or (model if model.record.steps or model.step.numpy() else None)
        earlier = {}
        if origin:
            earlier = {"model": self.plan.from_model or origin.name, "data": origin.record.data}
        model.record = Record(self.data.about, seed=model.settings.seed, fine_tuned_from=earlier)
        model.forget_progress()
        if self.parent:
            fine_tuning.inherit(model, self.parent)

    def _share_state(self) -> None:
        """Only the chief reads the run folder, so the workers need no disk in common."""
        if self.devices.count > 1:
            for variable in state_variables(self.model):
                variable.assign(self.devices.from_chief(variable.numpy()))

    def _announce(self, budget: Budget) -> None:
        record, data = self.model.record, self.data
        record.command = self.plan.command(data.about, budget)
        cores = os.process_cpu_count()
        device = self.devices.describe() or f"{platform.machine()} CPU, {cores} core(s)"
        record.hardware = f"{device}, {keras.config.backend()} backend"
        say(
            f"{f'Going on from step {record.steps:,} of' if record.steps else 'Training'} "
            f"{self.plan.entry} on {len(data.training):,} {data.summary()}, with "
            f"{len(data.held_out):,} more held out. "
            f"Augmentation: {listing(self.plan.settings.get('augment', ())) or 'none'}."
        )
