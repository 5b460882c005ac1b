"""Personas and emotion models as `train` stores them: JSON and NumPy arrays, which hold no code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic

from levelscope.formats.settings.toml import Settings, validated
from levelscope.formats.text import plain_name, read_versioned, require_version
from levelscope.lenses.dungeon.agent import TRAITS, Persona
from levelscope.lenses.dungeon.emotions import LEAF, Classifier, EmotionModel, Raters, Trees
from levelscope.lenses.dungeon.inputs import DEFAULT, KINDS, dungeon_columns, input_count
from levelscope.lenses.dungeon.play import FEATURES
from levelscope.model.recording import FEELINGS
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming, require_range, unknown
from levelscope.runtime.files import PathLike
from levelscope.runtime.progress import notify

SHIPPED = Path(__file__).parent / "trained"
PERSONAS_FILE, PERSONAS_FORMAT, VERSION = "personas.json", "levelscope personas", 1
MAX_PERSONAS, MAX_MODEL_BYTES = 20, 256 * 2**20

_TYPES = {"roots": "i4", "inputs": "i4", "second_child": "i4", "thresholds": "f4", "votes": "f4", "weights": "f4"}


@dataclass(frozen=True)
class PlayerModels:
    """Who plays a dungeon, and what tells their feelings. Two are equal if their files are."""

    digest: str
    kind: str
    personas: Sequence[Persona] = field(compare=False)
    models: Mapping[str, EmotionModel] = field(compare=False)
    files: tuple[Path, ...] = field(compare=False)

    def persona(self, name: str) -> Persona:
        known = {plain_name(persona.name): persona for persona in self.personas}
        if plain_name(name) not in known:
            raise unknown("persona", name, known)
        return known[plain_name(name)]


def models_file(kind: str) -> str:
    if kind not in KINDS:
        raise unknown("model", kind, KINDS)
    return f"emotions-{kind}.npz"


def load_models(trained: PathLike | None = None, kind: str = DEFAULT) -> PlayerModels:
    """Those in a folder that `train` wrote, with the shipped ones for any part that it lacks."""
    return _shipped(kind) if trained is None else _load(Path(trained), kind)


@cache
def _shipped(kind: str) -> PlayerModels:
    return _load(SHIPPED, kind)


def _load(folder: Path, kind: str) -> PlayerModels:
    files = [path for path in (folder / PERSONAS_FILE, folder / models_file(kind)) if path.exists()]
    if not files:
        raise InputError(f"{folder}: it has no {PERSONAS_FILE} or {models_file(kind)}; name a folder that train wrote")
    models, columns = read_models(files[-1]) if files[-1].suffix == ".npz" else ({}, ())
    if columns:
        raise InputError(f"{files[-1]}: its models are of another game's features, so they serve match alone")
    personas = read_personas(files[0]) if files[0].suffix == ".json" else []
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    missing = [] if personas else ["personas"]
    missing += [f"{feeling} model" for feeling in FEELINGS if feeling not in models]
    if missing:
        notify(f"{folder} has no {' or '.join(missing)}, so the shipped data stands in.")
        shipped = _shipped(kind)
        personas, models, digest = (
            personas or list(shipped.personas),
            {**shipped.models, **models},
            digest + shipped.digest,
        )
    return PlayerModels(digest, kind, personas, {feeling: models[feeling] for feeling in FEELINGS}, tuple(files))


class _Persona(Settings):
    name: Annotated[str, pydantic.Field(pattern=r"^\w[\w -]{0,39}$")]
    traits: dict[str, int | float]
    players: pydantic.PositiveInt


class _Personas(Settings):
    personas: Annotated[list[_Persona], pydantic.Field(min_length=1, max_length=MAX_PERSONAS)]


def personas_text(personas: Sequence[Persona]) -> str:
    content = {"format": PERSONAS_FORMAT, "format_version": VERSION, "personas": list(map(asdict, personas))}
    return json.dumps(content, indent=2) + "\n"


def read_personas(path: Path) -> list[Persona]:
    content = read_versioned(path, PERSONAS_FORMAT, VERSION)
    with naming(path):
        stored = validated(content, _Personas).personas
        if len({plain_name(persona.name) for persona in stored}) < len(stored):
            raise InputError("two personas have the same name")
        for persona in stored:
            if odd := persona.traits.keys() ^ {trait.name for trait in TRAITS}:
                raise InputError(f"{persona.name}: missing or unknown traits: {', '.join(sorted(odd))}")
            for trait in TRAITS:
                require_range(f"{persona.name}: {trait.name}", persona.traits[trait.name], trait.low, trait.high)
    return [Persona(persona.name, persona.traits, persona.players) for persona in stored]


def models_bytes(models: Mapping[str, EmotionModel], columns: Sequence[str], kind: str) -> bytes:
    arrays = {"format_version": np.array(VERSION), "kind": np.array(kind), "columns": np.array(columns, str)}
    for feeling, model in models.items():
        parts = model.classifier._asdict() | model.classifier.trees._asdict() | model.raters._asdict()
        arrays |= {f"{feeling}.{name}": part for name, part in parts.items() if name != "trees"}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read_models(path: Path) -> tuple[dict[str, EmotionModel], tuple[str, ...]]:
    """The models by feeling, and the columns that they take if they are another game's."""
    with naming(path):
        content = io.BytesIO(path.read_bytes())
        try:
            if sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()) > MAX_MODEL_BYTES:
                raise InputError(f"it unpacks past the limit of {MAX_MODEL_BYTES >> 20} MB")
            content.seek(0)
            arrays = dict(np.load(content, allow_pickle=False))
            require_version(arrays["format_version"].item(), VERSION)
            columns, kind = tuple(map(str, arrays["columns"])), arrays["kind"].item()
            inputs = input_count(len(columns) or dungeon_columns(np.zeros((1, len(FEATURES))), kind).shape[1], kind)
            if path.name != models_file(kind):
                raise InputError(f"it holds the {kind} models, so its name must be {models_file(kind)}")
            return {name: _model(arrays, name, inputs) for name in FEELINGS if f"{name}.prior" in arrays}, columns
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"it is damaged, or is not a file of emotion models ({error})") from error


def _model(arrays: dict[str, Array], feeling: str, inputs: int) -> EmotionModel:
    def part(name: str, *shape: int) -> Array:
        values = arrays[f"{feeling}.{name}"].reshape(shape)
        if not (values.size and np.isfinite(values).all()):
            raise ValueError(f"{feeling}.{name} is not numbers")
        return np.array(values, _TYPES.get(name, "f8"), order="C")

    nodes = len(part("inputs", -1))
    trees = Trees._make(
        [part("roots", -1), *(part(name, nodes) for name in Trees._fields[1:4]), part("votes", nodes, 3)]
    )
    # The kernel trusts these: every walk must stay inside the arrays, and end.
    forks = np.flatnonzero(trees.inputs != LEAF)
    bounded = [(trees.roots, 0, nodes), (trees.inputs, LEAF, inputs), (trees.second_child[forks], forks + 1, nodes)]
    if not all(((low <= values) & (values < high)).all() for values, low, high in bounded):
        raise ValueError(f"the trees of {feeling} lead nowhere")
    linear = part("weights", inputs, 3), part("intercepts", 3)
    raters = Raters(part("cues", 4, 3), part("carry", 3, 3), part("leanings", -1, 3))
    return EmotionModel(Classifier(*linear, part("forest_share"), part("prior", 3), trees), raters)
