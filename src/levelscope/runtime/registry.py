"""Registries of formats, measures and games."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Generic, Protocol, TypeVar


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)


class Registry(Generic[Entry]):
    """The entries that some modules list in a variable, such as `FORMATS`.

    Modules are imported in order, and only as far as a search gets, so that small commands start quickly.
    """

    def __init__(self, variable: str, modules: Iterable[str]) -> None:
        self.variable, self.modules = variable, list(modules)

    def __iter__(self) -> Iterator[Entry]:
        for module in self.modules:
            yield from getattr(import_module(module), self.variable)

    def get(self, name: str) -> Entry | None:
        return next((entry for entry in self if entry.name == name), None)

    def names(self) -> list[str]:
        return [entry.name for entry in self]
