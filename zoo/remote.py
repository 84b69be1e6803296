"""`hf://owner/name`: a shared model, fetched into the Hugging Face cache."""

import functools
import re
from pathlib import Path

from zoo.errors import InputError
from zoo.export.card import CARD_FILE, RUNTIME_FILES, SAVED_MODEL_FILES, listed_runtime, read_card
from zoo.terminal import silenced

PREFIX = "hf://"


def is_remote(model: object) -> bool:
    return isinstance(model, str) and model.lower().startswith(PREFIX)


def fetch(address: str, runtime: str | None) -> Path:
    """The repository's `model.keras`, or else a folder with its card and the runtime's file."""
    found = re.fullmatch(r"([\w.-]+/[\w.-]+)/?(?:@(.+))?", address[len(PREFIX) :].strip())
    if not found:
        raise InputError(f"Write {PREFIX}owner/name or {PREFIX}owner/name@revision, not {address}.")
    download = functools.partial(_download, found[1])
    if runtime in (None, "keras") and (path := download(RUNTIME_FILES["keras"], found[2])):
        return path
    if runtime == "keras" or not (card := download(CARD_FILE, found[2])):
        wanted = RUNTIME_FILES["keras"] if runtime in (None, "keras") else CARD_FILE
        raise InputError(
            f"{address} has no {wanted}. Upload the folder that `zoo export --format "
            f"{runtime or 'keras'}` writes."
        )
    runtime = listed_runtime(read_card(card.parent), runtime, address)
    parts = [f"/{part}" for part in SAVED_MODEL_FILES] if runtime == "savedmodel" else [""]
    for name in (RUNTIME_FILES[runtime] + part for part in parts):
        if not download(name, card.parent.name):  # that folder is named after the commit
            raise InputError(f"{address} has no {name}, though its card lists it.")
    return card.parent


def _download(repository: str, name: str, revision: str | None) -> Path | None:
    """None if the repository has no such file."""
    from huggingface_hub import errors, hf_hub_download

    try:
        with silenced():
            return Path(hf_hub_download(repository, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError:
        reason = "it is gated. Ask for access on its page, and log in with `hf auth login`."
    except errors.RepositoryNotFoundError:
        reason = (
            "it does not exist, or is private. Check the name. For a private one, log in with "
            "`hf auth login` or set HF_TOKEN."
        )
    except errors.RevisionNotFoundError:
        reason = f"it has no revision {revision}."
    except errors.LocalEntryNotFoundError:
        if name == RUNTIME_FILES["keras"] and _is_cached(repository, revision):
            return None
        reason = "the hub refuses or is out of reach, and the cache has no copy."
    except Exception as error:  # the client and its two transports share no type
        reason = str(error).strip().partition("\n")[0][:300]
    raise InputError(f"Cannot fetch {PREFIX}{repository}: {reason}")


def _is_cached(repository: str, revision: str | None) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(repository, CARD_FILE, revision=revision), str)
