"""Rebuild formats/minecraft/blocks.json from the npm package minecraft-data (MIT).

npm pack minecraft-data && tar xf minecraft-data-*.tgz
python tools/make_block_table.py package/minecraft-data/data
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/levelscope/formats/minecraft/blocks.json"

# The first match wins. These overrule minecraft-data, whose "transparent" is about rendering and light.
CORRECTIONS = {
    "water": r"water|bubble_column|kelp(_plant)?|(tall_)?seagrass",
    "lava": r"lava|powder_snow",
    "open": r".*_door|.*_carpet|.*_fence_gate|.*sign|ladder|snow|pitcher_crop|repeater|comparator|(glow_)?frame",
    "clear": r".*_fence|.*_(head|skull)|heavy_core|bell|big_dripleaf|.*glass_pane|(.*_stained_)?glass|.*_trapdoor",
    "solid": r".*_leaves|tinted_glass|.*shulker_box|.*_bed|.*cauldron|hopper|(flowering_)?azalea|decorated_pot"
    r"|grass_path|mangrove_roots|.*_egg|chorus_.*|test_instance_block|.*_slab|.*_stairs|.*_wall|.*chest|.*piston",
}
SHAPE_STATES = ("type", "half", "open", "layers", "facing")


def read(path: Path):
    return json.loads(path.read_text(encoding="utf-8"))


def classify(block: dict) -> str:
    for group, pattern in CORRECTIONS.items():
        if re.fullmatch(pattern, block["name"]):
            return group
    if block["boundingBox"] == "empty":
        return "open"
    return "clear" if block["transparent"] else "solid"


def short(text: str) -> str:
    """A block without its namespace, and with only the states that change its shape."""
    name, _, states = text.removeprefix("minecraft:").rstrip("]").partition("[")
    kept = sorted(state for state in states.split(",") if state.partition("=")[0] in SHAPE_STATES)
    return f"{name}[{','.join(kept)}]" if kept else name


def main(data: Path) -> None:
    paths = read(data / "dataPaths.json")
    versions = list(paths["pc"])
    group_of = {}
    for version in versions[versions.index("1.13") :]:
        if folder := paths["pc"][version].get("blocks"):
            group_of |= {block["name"]: classify(block) for block in read(data / folder / "blocks.json")}

    legacy = defaultdict(dict)
    for key, text in read(data / "pc/common/legacy.json")["blocks"].items():
        number, variant = key.split(":")
        if short(text) != legacy[number].get("0"):
            legacy[number][variant] = short(text)

    bedrock = {}
    for entry in paths["bedrock"].values():
        if folder := entry.get("blocksB2J"):
            for theirs, java in read(data / folder / "blocksB2J.json").items():
                bedrock.setdefault(short(theirs).partition("[")[0], short(java).partition("[")[0])
    renamed = {theirs: java for theirs, java in sorted(bedrock.items()) if theirs != java and java in group_of}

    # Bedrock's list runs ahead of Java's, and the editions now give new blocks the same names.
    for block in read(data / list(paths["bedrock"].values())[-1]["blocks"] / "blocks.json"):
        if block["name"] not in renamed:
            group_of.setdefault(block["name"], classify(block))
    groups = defaultdict(list)
    for name, group in sorted(group_of.items()):
        groups[group].append(name)

    table = {"java_version": versions[-1], "groups": groups, "legacy": legacy, "bedrock": renamed}
    TARGET.write_text(json.dumps(table, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
