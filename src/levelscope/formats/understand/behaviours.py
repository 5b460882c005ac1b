"""Settles what each thing does when it is touched: by the side file, and then by what trials of its scripts showed."""

from dataclasses import replace

from levelscope.formats.nodes import Behaviour, Node
from levelscope.formats.settings.markup import matches
from levelscope.formats.understand.ledger import Ledger
from levelscope.formats.understand.vocabulary import VOLUMES
from levelscope.model.objects import END, plain_tag
from levelscope.model.understanding import Doubt
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.notes import setting
from levelscope.runtime.wording import tallied

_USES = {"pickup": "pickup", "harm": "scenery", "creature": "scenery", "deadly": "scenery"}


def settle_behaviours(root: Node, ledger: Ledger) -> None:
    nodes, markup = list(root.walk()), ledger.markup
    has_stated_end = markup.end or markup.ends or any(END in map(plain_tag, node.tags) for node in nodes)
    has_end = any(one.role == "end" for one in (*ledger.counters, *(node.behaviour for node in nodes)) if one)
    for node in (one for one in nodes if one.behaviour):
        assert node.behaviour is not None
        role = ("" if has_end else "end") if node.behaviour.role == "way out" else node.behaviour.role
        is_overruled = node.stated & {"solid", "passable", *VOLUMES} and role in ("deadly", "harm")
        is_overruled = is_overruled or (has_stated_end and role == "end" and END not in map(plain_tag, node.tags))
        node.behaviour = None if is_overruled else replace(node.behaviour, role=role)
    counters = (replace(one, role="end") if one.role == "way out" and not has_end else one for one in ledger.counters)
    ledger.counters = [one for one in counters if one.role == "switch" or (one.role == "end" and not has_stated_end)]
    _apply_stated(nodes, ledger)
    for node in nodes:
        if node.behaviour and node.behaviour.role:
            _mark(node, node.behaviour, ledger)
        elif node.behaviours:
            node.use = _USES.get(node.behaviours[0].role, "working")
    for counter in ledger.counters:
        ledger.state("the level", _in_words(counter), counter.source, counter.evidence)
    ends = [one for one in (*ledger.counters, *(node.behaviour for node in nodes)) if one and one.role == "end"]
    if ends and not any(one.is_sure for one in ends):
        what = f"its end, which hangs on something in a script that is not modelled ({ends[0].evidence})"
        ledger.doubts.append(Doubt(what, remedy="Give " + setting(end=None), withholds="verdict"))


def _named(nodes: list[Node], pattern: str) -> list[Node]:
    """Without the parts of what has the name too."""
    found = [node for node in nodes if matches(pattern, node.name, node.kind)]
    folders = {
        node for node in found if not (node.is_whole or node.is_leaf) and any(one in found for one in node.children)
    }
    parts = {part for node in found if node not in folders for part in list(node.walk())[1:]}
    return [node for node in found if node not in parts and node not in folders]


def _apply_stated(nodes: list[Node], ledger: Ledger) -> None:
    markup = ledger.markup

    def named(pattern: str) -> list[Node]:
        """A project's settings speak of all its levels, so a name in them may match nothing here."""
        if not (found := _named(nodes, pattern)) and pattern not in markup.by_project:
            raise InputError(
                f"in the side file, {unknown('object', pattern, [node.name for node in nodes if node.name][:50])}"
            )
        return found

    for pattern, height in markup.springs.items():
        for node in named(pattern):
            node.behaviour = Behaviour("spring", source=markup.source_of(pattern), bounce=height)
    for name, patterns in markup.ends:
        if not (name or patterns):
            raise InputError("in the side file, an entry of [[ends]] needs a name, or what it needs, or both")
        needs, source = [], markup.source_of("ends")
        for pattern in patterns:
            for node in named(pattern):
                known = node.behaviour if node.behaviour and node.behaviour.role else Behaviour("pickup", source=source)
                node.behaviour = replace(known, gives=(pattern,))
                needs.append(pattern)
        end = Behaviour("end", source=source, needs=tuple(needs))
        for node in named(name) if name else ():
            node.behaviour = end
        ledger.counters += [end] if needs and not name else []


def _mark(node: Node, behaviour: Behaviour, ledger: Ledger) -> None:
    node.use, node.is_whole = _USES.get(behaviour.role, "working"), node.is_whole or "ground" not in node.traits
    if behaviour.role == "end" and END not in map(plain_tag, node.tags):
        node.tags.append(END)
    if behaviour.role == "deadly":
        node.traits.add("deadly")
    ledger.state(node, _in_words(behaviour), behaviour.source, behaviour.evidence)


def _in_words(behaviour: Behaviour) -> str:
    return behaviour.role + (f" (needs {tallied(behaviour.needs, 3)})" if behaviour.needs else "")
