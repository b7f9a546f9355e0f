"""Fitted things as trees of JSON values and arrays, under names that no renamed field can change."""

from dataclasses import fields
from typing import Any, ClassVar, Self

from mmdcli.records import record

State = dict[str, Any]


@record
class Saveable:
    saved_as: ClassVar[tuple[str, ...]] = ()  # each field's name in a refset, in the order of the fields

    def state(self) -> State:
        values = (getattr(self, field.name) for field in fields(self))
        states = (value.state() if isinstance(value, Saveable) else value for value in values)
        return dict(zip(self.saved_as, states, strict=True))

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = zip(fields(cls), cls.saved_as, strict=True)
        return cls(*(_restored(field.type, state[name]) for field, name in parts))


def _restored(kind: Any, value: Any) -> Any:
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Saveable):
        return kind.restore(value)
    return tuple(value) if isinstance(value, list) else value
