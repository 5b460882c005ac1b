"""Which object is the player, and a guess at its jump and its speed from the fields of its scripts."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from levelscope.formats.readers.unity.behaviours import Script
from levelscope.formats.readers.unity.hierarchy import GameObject
from levelscope.formats.readers.unity.pathos import is_agent
from levelscope.formats.readers.unity.project import Project
from levelscope.formats.understand import vocabulary as words
from levelscope.formats.understand.vocabulary import has_word
from levelscope.model.objects import words_of

WALKERS = ("CharacterController", "NavMeshAgent")
_NUMBER = r"(-?\d*\.?\d+)f?"
_ASSIGNED = re.compile(rf"\b(\w+)\s*=\s*(?:{_NUMBER}|new Vector[23]\(0f?, *{_NUMBER}(?:, *0f?)?\))\s*;")
_HIGHEST, _FASTEST = 8, 15  # In body heights. A greater value is in some other unit.
_SHARE_OF_THE_FLIGHT = 0.85  # Many games fall faster than they rise.
_MOST_TICKS = 10_000


class Jump(NamedTuple):
    height: float
    seconds: float  # in the air, on the level
    evidence: str


def find_player(objects: list[GameObject], scripts: dict[GameObject, list[Script]]) -> GameObject | None:
    """It has a body that moves, and something that says that it is the player, or else it is the only walker."""

    def signs(one: GameObject) -> tuple[bool, ...]:
        own = scripts[one]
        is_steered = any(re.search(r"\bInput(?:Manager)?\.Get|InputAction|InputValue", script.source) for script in own)
        is_named = has_word(" ".join([one.name, *(script.name for script in own)]), words.PLAYERS)
        has_camera = any(under.first("Camera") for under in one.walk())
        return any(map(is_agent, own)), one.tag == "Player", is_steered, is_named, has_camera

    active = [one for one in objects if one.is_active]
    bodies = [one for one in active if one.first(*WALKERS, "Rigidbody", "Rigidbody2D")]
    if likely := [one for one in bodies if any(signs(one))]:
        return max(likely, key=lambda one: (signs(one)[0], sum(signs(one)), signs(one)))
    walkers = [one for one in bodies if one.first(*WALKERS) and not has_word(f"{one.name} {one.tag}", words.MONSTERS)]
    return next((one for one in active if one.tag == "Player"), walkers[0] if len(walkers) == 1 else None)


class Gait:
    """Names mislead, so a field counts only where the statement that uses it shows what it means."""

    def __init__(self, player: GameObject, scripts: list[Script], project: Project, height: float) -> None:
        self._player, self._project, self._height = player, project, height
        self._body, self._source = player.first("Rigidbody", "Rigidbody2D"), "\n".join(one.source for one in scripts)
        self._statements = re.split(r"[;{}]", self._source)
        self._assigned = [(name, float(plain or upward)) for name, plain, upward in _ASSIGNED.findall(self._source)]
        self._values = dict(reversed(self._assigned))
        for name, value in (field for script in scripts for field in script.fields.items()):
            with suppress(TypeError, ValueError):
                self._values[name] = float(value)
        self._values = {name: value for name, value in self._values.items() if math.isfinite(value)}
        self._tick = project.tick_seconds()

    def _named(self, wanted: frozenset[str], unless: frozenset[str] = words.OTHER_MOVES) -> Iterator[tuple[str, float]]:
        return (
            (name, one) for name, one in self._values.items() if has_word(name, wanted) and not has_word(name, unless)
        )

    def _uses(self, name: str) -> str:
        """The statements that use a value, and those that use what they assign it to."""

        def having(word: str) -> list[str]:
            return [one for one in self._statements if word in one and re.search(rf"\b{re.escape(word)}\b", one)]

        locals_ = {local for one in having(name) for local in re.findall(r"\b(?:var|float|Vector[23]) (\w+) *=", one)}
        return ";".join(one for word in sorted({name, *locals_}) for one in having(word))

    def speed(self) -> float | None:
        if agent := self._player.first("NavMeshAgent"):
            return agent.number("m_Speed", 3.5) or None
        speeds = [
            value
            for name, value in self._named(words.PACES, words.OTHER_MOVES | words.JUMPS)
            if 0 < value < _FASTEST * self._height
            and not re.search(r"AddForce|[vV]elocity *=[^;]*[dD]eltaTime", uses := self._uses(name))
            and re.search(r"[vV]elocity|[mM]ove|Translate|position", uses.replace(name, ""))
        ]
        return max(speeds, default=None)

    def jump(self) -> Jump | None:
        """A double jump counts as one of its whole size."""
        jumps = (self._jump_of(name, value) for name, value in self._named(words.JUMPS) if value > 0)
        jump = min((one for one in jumps if one and 0 < one.height < _HIGHEST * self._height), default=None)
        if jump and (second := self._second_jump()):
            return Jump(2 * jump.height, 2 * jump.seconds, f"{jump.evidence} and {second}")
        return jump

    def _jump_of(self, name: str, value: float) -> Jump | None:
        if has_word(name, words.NO_STRENGTHS):
            return None
        uses, gravity, evidence = self._uses(name), self._gravity(), f"the field {name}"
        is_height = re.search(rf"Sqrt\([^;]*\b{re.escape(name)}\b", uses) or (
            "height" in words_of(name) and re.search(rf"\b2(?:\.0)?f? *\* *{re.escape(name)}\b", uses)
        )
        if is_height:
            stated = [
                one for its, one in self._named(words.JUMPS) if words_of(its)[-2:] == ["jump", "time"] and one > 0
            ]
            seconds = math.sqrt(8 * value / gravity) if gravity else min(stated, default=0)
            return Jump(value, _SHARE_OF_THE_FLIGHT * seconds, evidence)
        mass, tick = self._body.number("m_Mass", 1) if self._body else 1, self._tick
        if "AddForce" in uses:
            speed = value if "VelocityChange" in uses else value / mass * (1 if "Impulse" in uses else tick)
        elif re.search(r"(?:[vV]elocity\w*|\.y) *\+?=[^=;]*", uses) and "eltaTime" not in uses:
            speed = value
        else:
            return None
        return self._flight(speed, gravity, evidence) if gravity else None

    def _gravity(self) -> float:
        """The strongest that the scripts or the physics state. It is 0 where a script works it out."""
        own = [abs(one) for name, one in (*self._values.items(), *self._assigned) if words_of(name) in words.GRAVITIES]
        if self._body is None or self._player.first("CharacterController"):
            return max(own, default=0)
        if self._body.kind == "Rigidbody":
            physics = self._project.settings("DynamicsManager").vector("m_Gravity", 0, -9.81)[1]
            return max([*own, -physics * self._body.number("m_UseGravity", 1)])
        if re.search(r"gravityScale *[*/]=|gravityScale *=[^=;]*[*/]", self._source):
            return 0
        physics = self._project.settings("Physics2DSettings").vector("m_Gravity", 0, -9.81)[1]
        return max([*own, -physics * self._body.number("m_GravityScale", 1)])

    def _flight(self, speed: float, gravity: float, evidence: str) -> Jump:
        """Tick by tick, as the physics has it."""
        drag = (
            max(self._body.number(name) for name in ("m_Drag", "m_LinearDrag", "m_LinearDamping")) if self._body else 0
        )
        tick, height, ticks = self._tick, 0.0, 0
        while (speed := (speed - gravity * tick) / (1 + drag * tick)) > 0 and ticks < _MOST_TICKS:
            height, ticks = height + speed * tick, ticks + 1
        return Jump(height, _SHARE_OF_THE_FLIGHT * 2 * (ticks + 1) * tick, evidence)

    def _second_jump(self) -> str:
        """The name of a count of jumps in the air, or of a flag for one that the script sets by itself."""
        counts = [name for name, one in self._values.items() if words.AIR_JUMPS.fullmatch(name) and one >= 1]
        flags = set(re.findall(r"\bbool (\w*[dD]oubleJump\w*)", self._source))
        is_earned = any(self._values.get(name) == 0 or f"{name} = true" not in self._source for name in flags)
        return min(counts or ([] if is_earned else flags), default="")
