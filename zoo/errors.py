"""The errors that the command reports as one message, without a traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """The caller's input is at fault. The message names the cause and the valid choices.

    Example:
        try:
            model.generate([typed])
        except zoo.InputError as error:
            print(error)
    """


class TrainingDiverged(RuntimeError):
    """A loss or a weight stopped being finite. The last good state is kept.

    Example:
        try:
            zoo.train("projection", "photos", "run")
        except zoo.TrainingDiverged:
            zoo.train("projection", "photos", "run2", from_model="run", settings=lower_rates)
    """


class PromptWarning(UserWarning):
    """A part of a prompt was left out. The picture is made from the rest."""


def listing(items: Iterable[object], most: int = 20) -> str:
    """Join items for a message, and count those past `most`."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, value: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among its choices."""
    return InputError(f"Unknown {kind} {value!r}. Choose from: {listing(choices, 30)}.")


def check_format_version(what: object, found: object, supported: int) -> None:
    """Refuse a stored file that this release would misread."""
    if found != supported:
        raise InputError(
            f"{what} has format version {found}, and this release reads version {supported}. "
            "If a later release wrote it, upgrade cgan-zoo."
        )
