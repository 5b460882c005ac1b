"""A rough colour for each block, from the words of its name. Only maps use it."""

import re

# The first match wins.
_COLOURS = {
    r"water|kelp|seagrass|bubble": "4a7fd0",
    r"lava|magma|fire$": "e8701e",
    r"^white_|snow|quartz_(?!ore)|diorite|calcite|bone|iron_block": "e9ebec",
    r"^light_gray_": "a0a09a",
    r"^light_blue_|ice$|glass|diamond_block": "a5cbee",
    r"^gray_|deepslate|basalt|tuff": "54565b",
    r"^black|obsidian|coal_block|bedrock|sculk": "2b2830",
    r"^orange_|^red_sand|acacia_(?!leaves)|copper|pumpkin|^terracotta": "bf6b3a",
    r"^yellow_|gold_block|hay|wheat|glowstone|sponge": "d9bd45",
    r"^red_|^brick|crimson|nether|mangrove_(?!leaves)": "96392f",
    r"^pink_|cherry": "e5a8bd",
    r"^purple_|^magenta_|purpur|amethyst|mycelium|chorus": "96649f",
    r"^cyan_|warped|prismarine": "3f8f8a",
    r"^blue_|lapis_block": "3e4aa0",
    r"leaves|^green_|vine|cactus|azalea": "3f7031",
    r"^lime_|grass(?!_path)|moss_|fern|bamboo$|lily_pad|melon|slime|carrots|potatoes": "7fa955",
    r"sand(?!$)|^sand|birch|end_stone": "dbcf9f",
    r"^brown_|dark_oak|spruce|podzol|mud|soul_|farmland": "684b2e",
    r"dirt|path": "96744a",
    r"oak|jungle|bamboo|planks|chest|barrel|table|bookshelf|composter": "b08f57",
}
_GREY = "8c8c8c"


def colour_of(name: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(next((rgb for words, rgb in _COLOURS.items() if re.search(words, name)), _GREY))
    return red, green, blue
