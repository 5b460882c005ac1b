"""The markup of PathOS: its agent, and the entities that its manager lists."""

from collections.abc import Iterator

from levelscope.formats.readers.unity.behaviours import Script
from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.model.objects import END

_TAGS = {
    100: "Optional Goal",
    110: "Mandatory Goal",
    120: END,
    150: "Collectible",
    160: "Preservation",
    200: "Enemy",
    250: "Hazard",
    300: "Point of Interest",
    350: "NPC",
}


def is_agent(script: Script) -> bool:
    return script.name == "PathOSAgent" or "heuristicScales" in script.fields


def entities(scripts: list[Script], hierarchy: Hierarchy) -> Iterator[tuple[GameObject, str]]:
    """Each marked object, with its tag."""
    for script in scripts:
        listed = script.fields.get("levelEntities")
        for entity in (one for one in listed if isinstance(one, dict)) if isinstance(listed, list) else ():
            marked = hierarchy.holder_of(script.component.target(entity.get("objectRef")))
            if marked and (tag := _TAGS.get(int(entity.get("entityType", 0)))):
                yield marked, tag
