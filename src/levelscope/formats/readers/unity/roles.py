"""What an object may be for, by its name, its tag, its layer and its scripts. A name alone makes nothing work."""

import re
from collections.abc import Iterable

from levelscope.formats.nodes import Node
from levelscope.formats.readers.unity.behaviours import Behaviours
from levelscope.formats.readers.unity.hierarchy import GameObject
from levelscope.formats.understand import vocabulary as words
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.vocabulary import KEY, LIFT, SWITCH, TELEPORTER, VOLUMES, has_word, role_in
from levelscope.model.objects import DOOR, END, PATH, START, words_of
from levelscope.model.understanding import Doubt

_WORKING = frozenset({DOOR, KEY, SWITCH, TELEPORTER, LIFT, *VOLUMES})
_KEYBOARD = re.compile(r'GetKey\w*|KeyCode\b|PlayerPrefs\.\w+|Keyboard\b|\w+Key\.(?:is|was)\w+|ContainsKey|"[^"\n]*"')


class Roles:
    def __init__(self, behaviours: Behaviours, layer_names: list[str], nodes: dict[GameObject, Node]) -> None:
        self._behaviours, self._layer_names, self._nodes = behaviours, layer_names, nodes
        sources = " ".join({script.source for script in behaviours.all}).lower()
        self._unscripted = {role for role, verbs in words.VERBS.items() if not any(verb in sources for verb in verbs)}

    def labels(self, one: GameObject) -> list[str]:
        """Its name comes last."""
        layer = self._layer_names[one.layer] if 0 < one.layer < len(self._layer_names) else ""
        return [*(script.name for script in self._behaviours.scripts[one]), one.tag, layer, one.name]

    def is_monster(self, one: GameObject) -> bool:
        is_scripted = bool(self._behaviours.scripts[one]) and one not in self._behaviours.paths
        return is_scripted and has_word(" ".join(self.labels(one)), words.MONSTERS) and not role_in(one.name)

    def settle(self, triggers: Iterable[GameObject], ledger: Ledger) -> None:
        """`triggers` are the objects that notice the player."""
        triggers = list(triggers)
        for one, node in self._nodes.items():
            self._limit(one, node, has_trigger=one in triggers)
        keys = [node for node in self._nodes.values() if _role_of(node) == KEY]
        switched = set[GameObject]()
        for one, node in self._nodes.items():
            if _role_of(node) == SWITCH:
                scripts = self._behaviours.scripts[one]
                targets = [other for script in scripts for other in self._behaviours.referred_to(script, script.fields)]
                node.properties["activates"] = [self._nodes[other].id for other in targets if other in self._nodes]
                switched.update(targets)
        for one, node in self._nodes.items():
            if _role_of(node) != DOOR or one in switched:
                continue
            if keys and self._asks_for_a_key(one):
                node.properties["locked"] = True
            else:  # It stays shut, and what may open it is a doubt.
                node.ruled_out.add(DOOR)
        for one in self._ends(triggers, ledger):
            if self._asks_for_a_key(one) and keys:
                self._nodes[one].properties["locked"] = True
            elif self._asks_for_a_key(one):
                what = f"the script of {one.path} asks for a key, and none was found"
                ledger.doubts.append(Doubt(what, remedy="Tag the key in the side file", withholds="verdict"))

    def _limit(self, one: GameObject, node: Node, *, has_trigger: bool) -> None:
        """What no script, animation or physics can act on is only scenery."""
        behaviours, has_collider = self._behaviours, bool(one.enabled("Collider", "Collider2D"))
        is_worked = one in behaviours.unread or one in behaviours.noticed or has_trigger
        if not is_worked:
            is_marked = has_collider and (one.tag or one.layer)
            node.ruled_out |= _WORKING - set(VOLUMES) if is_marked else _WORKING
        node.ruled_out |= self._unscripted | {"one_way"} | (set() if has_collider else set(VOLUMES))
        node.ruled_out |= set() if has_trigger else {"water"}
        node.ruled_out |= set(VOLUMES) if node.tags or self.is_monster(one) else set()
        node.ruled_out |= {PATH} if "PathOS" in one.name else set()
        node.ruled_out |= {START, END} if one in behaviours.waypoints else set()
        if has_collider and not role_in(one.name):
            roles = (words.role_in_a_game(label) for label in self.labels(one))
            node.kind = next(
                (words.NAMES_OF_ROLES.get(role, role) for role in roles if role and role not in node.ruled_out), ""
            )

    def _asks_for_a_key(self, one: GameObject) -> bool:
        sources = (_KEYBOARD.sub("", script.source) for script in self._behaviours.scripts[one])
        return any(has_word(test, words.LOCKS) for source in sources for test in re.findall(r"\bif *\(.*", source))

    def _ends(self, triggers: list[GameObject], ledger: Ledger) -> list[GameObject]:
        """The triggers with the most names that say so, unless the scene states its end."""
        tried = [one for one in (*ledger.counters, *(node.behaviour for node in self._nodes.values())) if one]
        if any(one.role == END for one in tried) or any(END in node.tags for node in self._nodes.values()):
            for node in self._nodes.values():
                node.ruled_out |= {END}
            return []
        signs = {one: [label for label in self.labels(one) if names_an_end(label)] for one in triggers}
        most = max(map(len, signs.values()), default=0)
        ends = [one for one, some in signs.items() if 0 < len(some) == most]
        for one in ends:
            self._nodes[one].guessed_tags.add(END)
            self._nodes[one].ruled_out |= _WORKING
        for node in self._nodes.values() if ends else ():
            node.ruled_out |= {END}
        return ends


def _role_of(node: Node) -> str:
    role = role_in(node.name) or role_in(node.kind)
    return "" if role in node.ruled_out else role


def names_an_end(label: str) -> bool:
    """`Level Exit`, `FlagPole` and `WinTrigger` do. `Checkpoint Flag` and `Dead End` don't."""
    return has_word(label, words.ENDS) and set(words_of(label)) <= words.ENDS | words.BESIDE_AN_END
