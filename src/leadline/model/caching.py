"""Caches for work that several threads want at once."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """As in Python 3.12. That of 3.11 has one lock for all instances of a class."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def once(load: Callable[..., T]) -> Callable[..., T]:
    """Like `functools.cache`, but a thread waits for one that is loading, and does not load too."""
    lock, loaded = threading.RLock(), functools.cache(load)

    @functools.cache
    @functools.wraps(load)
    def in_turn(*arguments: Hashable) -> T:
        with lock:
            return loaded(*arguments)

    return in_turn
