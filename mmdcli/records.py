"""Frozen data classes that are quick to define.

`dataclass` compiles six methods for every class, which made a quarter of a short run's time. Here they are
shared, and read the class's fields.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`. A record's base and subclasses must be records too, or plain classes."""
    return _record(kind, kw_only=False)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def keyword_record(kind: type[T]) -> type[T]:
    """A record whose own fields are given by name."""
    return _record(kind, kw_only=True)


def _record(kind: type[T], kw_only: bool) -> type[T]:
    kind.__doc__ = kind.__doc__ or f"{kind.__name__}(…)"  # or `dataclass` works out the signature for one
    dataclass(init=False, eq=False, repr=False, kw_only=kw_only)(kind)
    methods = {"__init__": _initialiser(kind), "__setattr__": _refuse, "__delattr__": _refuse}
    for name, method in (methods | {"__eq__": _equal, "__hash__": _hash, "__repr__": _shown}).items():
        if name not in vars(kind):
            setattr(kind, name, method)
    return kind


def _initialiser(kind: Any) -> Callable[..., None]:
    blank = {own.name: own.default for own in fields(kind)}
    in_order = [own.name for own in fields(kind) if not own.kw_only]
    factories: dict[str, Any] = {
        own.name: own.default_factory for own in fields(kind) if own.default is MISSING
    }
    finish = getattr(kind, "__post_init__", None)

    def initialise(self: Any, /, *arguments: Any, **named: Any) -> None:
        values = vars(self)
        values.update(blank, **named)
        values.update(zip(in_order, arguments, strict=False))
        twice = named and not named.keys().isdisjoint(in_order[: len(arguments)])
        if twice or len(values) > len(blank) or len(arguments) > len(in_order):
            raise TypeError(f"{kind.__name__} takes each of {', '.join(blank)} once, and nothing else")
        for name, make in factories.items():
            if values[name] is MISSING:
                if make is MISSING:
                    raise TypeError(f"{kind.__name__} needs a value for {name}")
                values[name] = make()
        if finish:
            finish(self)

    return initialise


def _refuse(self: Any, name: str, *value: Any) -> None:
    raise FrozenInstanceError(f"cannot change field {name!r}")


def _equal(self: Any, other: Any) -> Any:
    if other.__class__ is not self.__class__:
        return NotImplemented
    names = [own.name for own in fields(self) if own.compare]
    return [getattr(self, name) for name in names] == [getattr(other, name) for name in names]


def _hash(self: Any) -> int:
    hashed = (own for own in fields(self) if (own.compare if own.hash is None else own.hash))
    return hash(tuple(getattr(self, own.name) for own in hashed))


def _shown(self: Any) -> str:
    shown = (f"{own.name}={getattr(self, own.name)!r}" for own in fields(self) if own.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
