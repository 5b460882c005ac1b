"""Evolutions of dungeons. They belong to the studio and not to a tab, so they go on when the page is left."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pydantic

from levelscope.features.evolve import evolve
from levelscope.formats.readers.dungeon import parse_dungeon, read_dungeon
from levelscope.formats.settings.goals import Limits
from levelscope.formats.settings.toml import validated
from levelscope.formats.text import read_text, read_versioned
from levelscope.lenses.dungeon.breeder import dungeon_of
from levelscope.lenses.dungeon.objective import GAIN
from levelscope.model.dungeon import TILES
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import write_atomically
from levelscope.runtime.progress import Listener, listening, task
from levelscope.search import generations as checkpoints
from levelscope.search.generations import CHECKPOINT, Generation
from levelscope.server.calls import Tab, remote
from levelscope.server.files import candidates
from levelscope.server.workspace import Workspace

ORDER, ORDER_FORMAT, ORDER_VERSION = "evolution.json", "levelscope evolution", 1
_SECONDS_BETWEEN_LOOKS = 0.2
_FIGURES = ("expected_share", "chance", "game_seconds", "damage")


class Order(pydantic.BaseModel):
    """What was asked for. A checkpoint has only the pattern's spelling and the map's digest, and not the aim."""

    goals: list[str]
    population: int
    generations: int
    seed: int
    map: str | None = None


@dataclass
class _Run(Listener):
    order: Order
    is_running: bool = True
    is_stopping: bool = False
    history: list[tuple[float, float]] = field(default_factory=list)
    best: str | None = None
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None

    def notify(self, message: str) -> None:
        if not message.startswith(("Generation ", "Going on ")):  # The page shows progress in its own way.
            self.warnings.append(message)


_runs: dict[Path, _Run] = {}  # The last of each folder, since the studio was started.
_starting = threading.Lock()


def _running_with(order: Order) -> Path | None:
    return next((folder for folder, run in _runs.items() if run.is_running and run.order == order), None)


def _evolve(workspace: Workspace, folder: str, order: Order, **settings: Any) -> None:
    out, own_map = workspace.writable(folder), parse_dungeon(order.map) if order.map else None
    checkpoint, run = workspace.inside(out / CHECKPOINT), _Run(order)

    def keep_order() -> None:
        content = {"format": ORDER_FORMAT, "format_version": ORDER_VERSION, **order.model_dump()}
        write_atomically(workspace.inside(out / ORDER), json.dumps(content))

    def tell(generation: Generation[Any]) -> bool:
        if not run.history:  # Only now is it certain that the checkpoint is this order's.
            keep_order()
        run.best = dungeon_of(generation.best, own_map).text
        run.history = [(past.best[GAIN], past.mean[GAIN]) for past in generation.history]
        return run.is_stopping

    with _starting:
        if out in _runs and _runs[out].is_running:
            raise InputError(f"an evolution is running in {folder} already")
        if not checkpoint.exists() and (twin := _running_with(order)):
            raise InputError(
                f"the same evolution is running in {workspace.name_of(twin)}; for another, change the seed"
            )
        if (out / ORDER).exists():
            read_versioned(workspace.inside(out / ORDER), ORDER_FORMAT, ORDER_VERSION)  # Or it is the user's own file.
        _runs[out] = run
    try:
        with listening(run):  # In place of the call's listener, which would cancel it with the tab.
            sizes = order.model_dump(include={"population", "generations", "seed"})
            evolve(order.goals, out=out, start_from=own_map, on_generation=tell, **sizes, **settings)
    except InputError as error:
        run.failure = str(error)
        if not checkpoint.exists():
            del _runs[out]
        raise
    finally:
        run.is_running = False


@remote()
def start(
    tab: Tab, folder: str, goal: str, population: int, generations: int, seed: int, text: str | None = None
) -> None:
    """It starts from the map in `text`, if any, and returns when it has ended."""
    if tab.workspace.inside(f"{folder}/{CHECKPOINT}").exists():
        raise InputError(f"{folder} holds an evolution already; resume that one, or choose another folder")
    order = Order(goals=[goal], population=population, generations=generations, seed=seed, map=text)
    _evolve(tab.workspace, folder, order)


@remote()
def resume(tab: Tab, folder: str, generations: int) -> None:
    order, settings, _ = _stored(tab.workspace, tab.workspace.inside(folder))
    limits = {name: settings[name] for name in (*Limits.model_fields, "model") if name in settings}
    order.generations = generations
    _evolve(tab.workspace, folder, order, random_search=not settings.get("breed", True), **limits)


@remote()
def stop(tab: Tab, folder: str) -> None:
    if run := _runs.get(tab.workspace.inside(folder)):
        run.is_stopping = True


def _stored(workspace: Workspace, folder: Path) -> tuple[Order, dict[str, Any], int]:
    """The order, the checkpoint's settings, and the generation that it has reached."""
    content = read_versioned(workspace.inside(folder / CHECKPOINT), checkpoints.FORMAT, checkpoints.VERSION)
    with naming(CHECKPOINT):
        settings = validated(content.get("settings"), dict[str, Any])
        reached = len(validated(content.get("history"), list[Any]))
        goals = [goal.removeprefix("all: ") for goal in validated(settings.get("goals") or [], list[str])]
        order = validated(settings | {"goals": goals, "generations": reached, "map": None}, Order)
    with suppress(InputError):  # An evolution from the command line has none.
        order = validated(read_versioned(workspace.inside(folder / ORDER), ORDER_FORMAT, ORDER_VERSION), Order)
    return order, settings, reached


def _results(workspace: Workspace, folder: Path) -> dict[str, Any]:
    """The levels and notes of the last report. There is none if the studio was killed before the first."""
    levels, notes = [], []
    with suppress(ValueError, KeyError, TypeError):
        result = json.loads(read_text(workspace.inside(folder / "result.json")))
        notes = result.get("notes", [])
        for level in result["levels"]:
            with suppress(InputError):
                path = workspace.inside(folder / Path(level["level"]).name)
                figures = {name: level.get(name) for name in _FIGURES}
                levels.append(figures | {"name": workspace.name_of(path), "text": read_dungeon(path).text})
    return {"levels": levels, "earlier": list(_earlier_levels(workspace, folder)), "notes": notes}


def _earlier_levels(workspace: Workspace, folder: Path) -> Iterator[dict[str, str]]:
    """Those that were the best before the evolution was resumed."""
    for path in sorted(folder.glob("earlier-level-*.txt")):
        with suppress(InputError):
            yield {"name": workspace.name_of(path), "text": read_dungeon(workspace.inside(path)).text}


def pattern_bred_for(workspace: Workspace, path: Path) -> str | None:
    """For one of an evolution's levels."""
    if path.stem.removeprefix("earlier-").startswith("level-"):
        with suppress(InputError):
            return next(iter(_stored(workspace, path.parent)[0].goals), None)
    return None


def _entry(workspace: Workspace, folder: Path) -> dict[str, Any] | None:
    run, entry = _runs.get(folder), dict[str, Any](folder=workspace.name_of(folder))
    if run:
        entry |= vars(run) | {"reached": len(run.history)}
    if run and run.is_running:
        return entry
    try:
        order, settings, reached = _stored(workspace, folder)
    except InputError as error:
        return entry | {"order": None, "failure": str(error)} if (folder / ORDER).exists() else None
    if "personas and models" not in settings:  # It is of `breed`.
        return None
    return entry | {"order": order, "reached": reached} | _results(workspace, folder)


@remote()
def watch(tab: Tab) -> Iterator[dict[str, Any]]:
    """All the evolutions in the studio's folder, newest first, now and after each change."""
    workspace = tab.workspace
    stored = [path.parent for path in candidates(workspace.root) if path.name == CHECKPOINT]
    stored.sort(key=lambda folder: -folder.stat().st_mtime)
    entries, seen, told = dict[Path, Any](), dict[Path, str](), None
    with task("") as check_for_cancel:
        while True:
            folders = list(dict.fromkeys([*reversed(list(_runs)), *stored]))
            for folder in folders:
                if seen.get(folder) != (state := repr(_runs.get(folder))):
                    seen[folder], entries[folder] = state, _entry(workspace, folder)
            if told != (shown := [entries[folder] for folder in folders if entries[folder]]):
                free = workspace.name_of(workspace.unused("evolutions/run"))
                yield {"evolutions": (told := shown), "free_folder": free, "tiles": [one._asdict() for one in TILES]}
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            check_for_cancel(0)
