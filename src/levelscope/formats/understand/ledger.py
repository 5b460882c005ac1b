"""The record of what was understood of one file, and the order of trust for what a map's layers and tiles are."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from levelscope.formats.nodes import Behaviour, Node
from levelscope.formats.settings.markup import Markup
from levelscope.formats.understand.properties import said_solid
from levelscope.formats.understand.vocabulary import VOLUMES, named_solid
from levelscope.model.understanding import Dangling, Doubt, Fact, Source, Understanding
from levelscope.runtime.wording import tallied


class Ledger:
    def __init__(self, markup: Markup) -> None:
        self.markup = markup
        self.doubts: list[Doubt] = []
        self.dangling: list[Dangling] = []
        self.guesses = defaultdict[str, list[str]](list)  # The names that each kind of guess was made for.
        self.counters: list[Behaviour] = []  # What happens by itself, once a player has what it needs.
        self.may_drop_through = False  # A script may let the player down through one-way platforms.
        self._facts: dict[Fact, None] = {}

    def state(self, subject: Node | str, says: str, source: Source, evidence: str = "") -> None:
        path = subject if isinstance(subject, str) else subject.editor_path
        self._facts[Fact(path, says, source, evidence)] = None

    def guess(self, node: Node, kind: str, evidence: str = "its name", by: str = "") -> None:
        """`by` is the key or the switch that goes with it."""
        name = node.name or node.kind or "a mesh with no name"
        self.guesses[kind].append(f"{name} ({by})" if by else name)
        says = kind.replace("_", " ")
        self.state(node, f"{says} ({by})" if by else says, Source.GUESS, evidence)

    def stated_fill(self, names: Sequence[str]) -> str | None:
        """What the side file says of the first of a layer's or a tile's names that it speaks of.

        That is "solid", one of the VOLUMES, or "" for open.
        """
        for name in names:
            if traits := self.markup.traits_of(name) & {"solid", "passable", "ignore", *VOLUMES}:
                self.state(name, min(traits), self.markup.source_for(name))
                return min(traits - {"passable", "ignore"}, default="")
        return None

    def solidity(self, names: Sequence[str], properties: dict[str, Any], *, is_side: bool = False) -> bool | None:
        """Whether a layer, a tile or an entity is solid: by the side file, then its properties, then its names."""
        if (fill := self.stated_fill(names)) is not None and fill not in VOLUMES:
            return fill == "solid"
        if (said := said_solid(properties)) is not None:
            if name := next(filter(None, names), ""):
                self.state(name, "solid" if said else "passable", Source.FILE, "a property")
            return said
        for name in names:
            if (named := named_solid(name, is_side=is_side)) is not None:
                self.state(name, "solid" if named else "passable", Source.GUESS, "its name")
                return named
        return None

    def guessed_solid(self) -> list[str]:
        return [fact.subject for fact in self._facts if fact[1:3] == ("solid", Source.GUESS)]

    def note(self) -> list[str]:
        if not self.guesses:
            return []
        guesses = "; ".join(f"{what.replace('_', ' ')}: {tallied(names, 3)}" for what, names in self.guesses.items())
        return [f"Guessed from names and sizes, which a side file can correct. {guesses[0].upper()}{guesses[1:]}."]

    def understanding(self) -> Understanding:
        facts = sorted(self._facts, key=lambda fact: fact.source)
        return Understanding(tuple(facts), tuple(self.doubts), tuple(self.dangling))
