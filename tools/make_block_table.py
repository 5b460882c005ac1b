"""Rebuild formats/readers/minecraft/blocks.json from the npm package minecraft-data (MIT).

npm pack minecraft-data && tar xf minecraft-data-*.tgz
python tools/make_block_table.py package/minecraft-data/data
"""

import json
import re
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/levelscope/formats/readers/minecraft/blocks.json"

# The first match wins. These overrule minecraft-data, whose "transparent" is about rendering and light.
CORRECTIONS = {
    "water": r"water|bubble_column|kelp(_plant)?|(tall_)?seagrass",
    "lava": r"lava|powder_snow",
    "open": r".*_door|.*_carpet|.*_fence_gate|.*sign|ladder|snow|pitcher_crop|repeater|comparator|(glow_)?frame",
    "clear": r".*_fence|.*_(head|skull)|heavy_core|bell|big_dripleaf|.*glass_pane|(.*_stained_)?glass|.*_trapdoor",
    "solid": r".*_leaves|tinted_glass|.*shulker_box|.*_bed|.*cauldron|hopper|(flowering_)?azalea|decorated_pot"
    r"|grass_path|mangrove_roots|.*_egg|chorus_.*|test_instance_block|.*_slab|.*_stairs|.*_wall|.*chest|.*piston",
}
BODY = (0.2, 0.8)  # The stretch of x, and of z, that a player takes up in the middle of a block.
SIDES = ((0, 1), (2, 1), (0, 0), (2, 0))  # East, south, west and north, each as an axis and the place on it.
FULL, EMPTY = (0, 1, 0, 0), (0, 0, 0, 0)


def read(path: Path):
    return json.loads(path.read_text(encoding="utf-8"))


def classify(block: dict) -> str:
    for group, pattern in CORRECTIONS.items():
        if re.fullmatch(pattern, block["name"]):
            return group
    if block["boundingBox"] == "empty":
        return "open"
    return "clear" if block["transparent"] else "solid"


def shape_of(boxes: list) -> tuple:
    """Collision boxes as a walker meets them: a bottom, a top, the sides with a half step, and those with a panel."""

    def sides_where(test) -> int:
        return sum(1 << number for number, side in enumerate(SIDES) if test(*side))

    def is_walled(axis: int, end: int) -> bool:
        along = [box for box in boxes if box[axis + 3 * end] == end and box[4] >= 1 and box[1] <= 0.75]
        return all(any(box[2 - axis] <= spot <= box[5 - axis] for box in along) for spot in (0.25, 0.75))

    middle = [box for box in boxes if all(box[axis] < BODY[1] and box[axis + 3] > BODY[0] for axis in (0, 2))]
    walled = sides_where(is_walled)
    if not middle:
        return (0, 0, 0, walled)
    bottom, top = min(box[1] for box in middle), max(box[4] for box in (boxes if walled == 15 else middle))
    has_step = (bottom, top) == (0, 1) and any(box[4] == 0.5 for box in middle)
    return (round(max(bottom, 0), 5), round(top, 5), 15 - walled if has_step else 0, 0)


def shapes_by_state(block: dict, collisions: dict) -> dict[tuple, tuple]:
    """Shapes by their states, from the default on. Each ends with whether it is a hatch, and needs a switch."""
    values = {one["name"]: one.get("values") or ["true", "false"] for one in block["states"]}
    values |= {
        one["name"]: range(one["num_values"]) for one in block["states"] if one["type"] == "int" and "values" not in one
    }
    states = [dict(zip(values, map(str, chosen), strict=True)) for chosen in product(*values.values())]
    numbers, default = collisions["blocks"][block["name"]], states[block["defaultState"] - block["minStateId"]]
    numbers = numbers if isinstance(numbers, list) else [numbers] * len(states)
    shapes = {}
    for state, number in zip(states, numbers, strict=True):
        shape = shape_of(collisions["shapes"][str(number)])
        stays_shut = block["name"].startswith("iron_") and state.get("open") == "false"
        if "hinge" in state or "in_wall" in state:  # Doors and gates open.
            shape = FULL if stays_shut else EMPTY
        elif "up" in state and "tall" in values.get("east", ()) and shape == EMPTY:  # Old worlds store no wall's post.
            shape = (0, 1.5, 0, 0)
        is_hatch = {"open", "half"} <= state.keys() and "hinge" not in state and not stays_shut
        shapes[tuple(state.items())] = (*shape, int(is_hatch), int(stays_shut and "hinge" in state))
    return dict(sorted(shapes.items(), key=lambda item: len(set(item[0]) - default.items())))


def by_deciding_states(outcomes: dict[tuple, object]) -> dict[str, object]:
    """The same, by only the states that make a difference."""
    keys = list(dict.fromkeys(key for state in outcomes for key, _ in state))

    def cut(state: tuple, kept: list[str]) -> str:
        return ",".join(f"{key}={value}" for key, value in state if key in kept)

    for key in list(keys):
        fewer = [other for other in keys if other != key]
        groups = {(cut(state, fewer), outcome) for state, outcome in outcomes.items()}
        if len(groups) == len(dict(groups)):
            keys = fewer
    return {cut(state, keys): outcome for state, outcome in outcomes.items()}


def shared(tables: dict[str, dict]) -> list[dict]:
    """Each table once, with the blocks that have it."""
    blocks = defaultdict(list)
    for name, table in sorted(tables.items()):
        blocks[json.dumps(table)].append(name)
    return [{"blocks": names, "by_state": json.loads(table)} for table, names in blocks.items()]


def parsed(text: str) -> tuple[str, tuple]:
    name, _, states = text.removeprefix("minecraft:").rstrip("]").partition("[")
    return name, tuple(sorted(tuple(state.split("=")) for state in states.split(",") if "=" in state))


def main(data: Path) -> None:
    paths = read(data / "dataPaths.json")
    versions = list(paths["pc"])
    group_of, shapes, emission, opaque = {}, {}, {}, []
    for entry in (paths["pc"][version] for version in reversed(versions[versions.index("1.13") :])):
        blocks = read(data / entry["blocks"] / "blocks.json") if "blocks" in entry else []
        if new := [block for block in blocks if block["name"] not in group_of]:
            collisions = read(data / entry["blockCollisionShapes"] / "blockCollisionShapes.json")
            group_of |= {block["name"]: classify(block) for block in new}
            emission |= {block["name"]: block["emitLight"] for block in new if block["emitLight"]}
            opaque += [block["name"] for block in new if block["filterLight"] == 15]
            known = [block for block in new if block["name"] in collisions["blocks"]]
            shapes |= {block["name"]: by_deciding_states(shapes_by_state(block, collisions)) for block in known}

    def deciding(text: str) -> tuple[str, str]:
        """A Java block's name, and the states that change its shape, or make its water fall."""
        name, state = parsed(text)
        keys = re.findall(r"(\w+)=", next(iter(shapes.get(name, [""])))) + (["level"] if name == "water" else [])
        return name, ",".join(f"{key}={value}" for key, value in state if key in keys)

    legacy = defaultdict(dict)
    for key, text in read(data / "pc/common/legacy.json")["blocks"].items():
        number, variant = key.split(":")
        short = "{}[{}]".format(*deciding(text)).removesuffix("[]")
        if short != legacy[number].get("0"):
            legacy[number][variant] = short
    legacy_ids = {block["name"]: block["id"] for block in read(data / "pc/1.12/blocks.json")}

    twins, java_states = {}, defaultdict(dict)
    for folder in dict.fromkeys(entry["blocksB2J"] for entry in paths["bedrock"].values() if "blocksB2J" in entry):
        found = defaultdict(dict)
        for theirs, java in read(data / folder / "blocksB2J.json").items():
            name, state = parsed(theirs.replace("=true", "=1").replace("=false", "=0"))
            twins.setdefault(name, parsed(java)[0])
            found[name][state] = deciding(java)[1]
        for name, outcomes in found.items():
            if any(outcomes.values()):
                java_states[name] |= by_deciding_states(outcomes)
    renamed = {theirs: java for theirs, java in sorted(twins.items()) if theirs != java and java in group_of}

    # Bedrock's list runs ahead of Java's, and the editions now give new blocks the same names.
    for block in read(data / list(paths["bedrock"].values())[-1]["blocks"] / "blocks.json"):
        if block["name"] not in renamed:
            group_of.setdefault(block["name"], classify(block))
    groups = defaultdict(list)
    for name, group in sorted(group_of.items()):
        groups[group].append(name)

    table = {"java_version": versions[-1], "groups": groups, "legacy": legacy, "legacy_ids": legacy_ids}
    table |= {"bedrock": renamed, "shapes": shared(shapes), "bedrock_states": shared(java_states)}
    table |= {"emission": emission, "stops_light": sorted(opaque)}
    text = re.sub(r"\[[\d\s.,]+\]", lambda numbers: numbers[0].replace("\n", ""), json.dumps(table, indent=0))
    TARGET.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
