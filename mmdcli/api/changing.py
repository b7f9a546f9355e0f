"""Read, change and write a refset, so that no other writer's work is lost."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from mmdcli.api import places
from mmdcli.api.refset import Refset, as_refset, load_refset
from mmdcli.api.sides import is_pipe
from mmdcli.errors import InputError
from mmdcli.files import ChangedError

T = TypeVar("T")
ATTEMPTS = 20  # in each round one writer wins, so this many at once all land


def change_refset(
    path: places.Place, change: Callable[[Refset], Refset | None], *, attempts: int = ATTEMPTS
) -> Refset:
    """Replace the saved baseline at `path` with what `change` makes of it, and return that.

    Writers of a file take turns. In an object store, `change` is called again on the newer baseline if
    another writer came first, up to `attempts` times in all. If it returns None, nothing is written.
    """

    def step(old: Refset) -> tuple[Refset | None, Refset]:
        new = change(old)
        return new, new or old

    return rewrite(path, step, attempts=attempts)


def existing(path: places.Place) -> Refset | None:
    """None if there is none to open."""
    with suppress(InputError):
        return as_refset(path)
    return None


def rewrite(
    path: places.Place,
    step: Callable[[Refset], tuple[Refset | None, T]],
    data: Sequence[Any] = (),
    *,
    to: places.Place | None = None,
    attempts: int = ATTEMPTS,
) -> T:
    """`step` gives the refset to write, if any, and an answer. A pipe among its `data` allows no retry.

    `to` is another place to write to, which may prove to be the same one under another name.
    """
    retries = 0 if any(map(is_pipe, data)) else attempts - 1
    while True:
        with places.writing(path if to is None else to) as write:
            new, answer = step(load_refset(path))
            try:
                if new is not None:
                    write(new.to_bytes())
                return answer
            except ChangedError:
                if (retries := retries - 1) < 0:
                    raise
        time.sleep(random.uniform(0, 0.2))  # so that the losers do not meet again
