"""Spells the clauses of a readable pattern as the paper would, and keeps the user's words for each piece."""

from dataclasses import dataclass
from itertools import pairwise

from levelscope.exprex.explaining import AFTER, AT_ANY_TIME, AT_ONCE, AT_THE_START, Ingredient, Wording
from levelscope.exprex.readable import ANY_ROOM, Clause, Condition, Part, both, neither
from levelscope.exprex.words import FEELING_TAGS, TREND, Vocabulary, net_signal, tag_of
from levelscope.runtime.errors import InputError

Spelt = tuple[
    str, list[Wording | None]
]  # A pattern, and the words for each of its groups. One that fills a gap has none.


def spell(clauses: list[Clause], vocabulary: Vocabulary) -> Spelt:
    named = dict.fromkeys(signal for clause in clauses for option in clause.options for signal in option)
    others = [signal for signal in named if signal not in FEELING_TAGS]
    feelings = list(FEELING_TAGS) if len(others) < len(named) or not named else []
    signals = {signal: vocabulary.letters_of(signal) or "n" for signal in feelings + others}
    for clause in clauses:
        trends = [signal for option in clause.options for signal in option if "i" in signals[signal]]
        if clause.is_net and not trends:
            raise InputError("'over' is for what rises or falls; for anything else, write 'for'")
        signals |= {net_signal(signal, clause.seconds): TREND for signal in trends if clause.is_net}
    speller = _Speller(signals)
    if any(clause.marks & {"never", "throughout"} for clause in clauses):
        if len(clauses) > 1:
            raise InputError("'never' and 'throughout' tell of the whole play, so give each a goal of its own")
        return speller.whole_play(clauses[0])
    if any("first" in clause.marks for clause in clauses[1:]) or any("last" in clause.marks for clause in clauses[:-1]):
        raise InputError("'at first' belongs to the first step, and 'at the end' to the last")
    if any(clause.link == "before" for clause in clauses):
        if len(clauses) > 2 or any(clause.marks or clause.seconds > 1 for clause in clauses):
            raise InputError("'before' orders the first times of two things, with no lengths; for more, use 'later'")
        return speller.in_order(*clauses)
    return speller.steps(clauses)


@dataclass(frozen=True)
class _Speller:
    signals: dict[str, str]

    def word(self, condition: Condition, rooms: str = ANY_ROOM) -> str:
        def letters(signal: str) -> str:
            chosen = "".join(sorted(condition.get(signal, ".")))
            return chosen if len(chosen) == 1 else f"[{chosen}]"

        return f"R{rooms}" + "".join(tag_of(signal) + letters(signal) for signal in self.signals)

    def any_of(self, options: list[Condition], rooms: str = ANY_ROOM) -> str:
        if not options:
            raise InputError("it can never match, as no second can fit it")
        return f"({'|'.join(self.word(option, rooms) for option in options)})"

    def second(self, clause: Clause) -> str:
        return self.any_of(clause.options or [{}], clause.rooms)

    def net_change(self, clause: Clause) -> str:
        """Seconds from which the trends have their net change, and then the rest of the last one's stretch."""
        stretches = []
        for option in clause.options:
            events = {signal: letters for signal, letters in option.items() if "i" not in self.signals[signal]}
            nets = {net_signal(signal, clause.seconds): option[signal] for signal in option.keys() - events}
            first, rest = self.word(events | nets, clause.rooms), self.word(events, clause.rooms)
            stretches.append(f"({first})+({rest}){{{clause.seconds - 1}}}")
        return f"({'|'.join(stretches)})"

    def part_of(self, clause: Clause, part: Part) -> Ingredient:
        options = part.options
        if clause.is_net:
            options = [
                {net_signal(name, clause.seconds) if "i" in self.signals[name] else name: one[name] for name in one}
                for one in options
            ]
        return Ingredient(self.any_of(options, clause.rooms), part.did, part.did_not)

    def whole_play(self, clause: Clause) -> Spelt:
        if clause.seconds > 1 or len(clause.marks) > 1 or (clause.rooms != ANY_ROOM and "never" in clause.marks):
            raise InputError("'never' and 'throughout' take no length, and 'never' takes no room")
        if "never" in clause.marks:
            return f"{self.any_of(neither(clause.options, self.signals))}+", [Wording(clause.did_not, clause.did)]
        return f"{self.second(clause)}+", [Wording(clause.did, clause.did_not)]

    def in_order(self, first: Clause, second: Clause) -> Spelt:
        """The first thing happens while the second has not yet, and the second does follow."""
        if second.rooms != ANY_ROOM:
            raise InputError("what follows 'before' takes no room; use 'later'")
        not_yet = neither(second.options, self.signals)
        ahead = self.any_of(both(first.options or [{}], not_yet), first.rooms)
        wordings = [
            Wording(first.did, first.did_not, f"before {second.did}"),
            Wording(second.did, second.did_not, AFTER),
        ]
        return f"{self.any_of(not_yet)}*{ahead}.*{self.second(second)}.*", [None, *wordings]

    def steps(self, clauses: list[Clause]) -> Spelt:
        links = {"later": ".*", "then": ""}
        gaps = [links.get(clause.link, f"({self.word({})}){{0,{clause.link}}}") for clause in clauses]
        gaps = ["" if "first" in clauses[0].marks else ".*", *gaps[1:], "" if "last" in clauses[-1].marks else ".*"]
        regex, wordings = gaps[0], list[Wording | None]()
        for clause, (before, after) in zip(clauses, pairwise(gaps), strict=True):
            if clause.is_net:
                regex += self.net_change(clause) + after
            else:
                # A length is a least length. Beside `.*` the exact count says the same, as the paper writes it.
                count = f"{{{clause.seconds}}}" if ".*" in (before, after) else f"{{{clause.seconds},}}"
                regex += self.second(clause) + {"{1}": "", "{1,}": "+"}.get(count, count) + after
            if clause.link not in links:
                wordings.append(None)
            parts = tuple(self.part_of(clause, part) for part in clause.parts)
            wordings.append(_wording(clause, is_first=clause is clauses[0])._replace(parts=parts))
        return regex, wordings


def _wording(clause: Clause, is_first: bool) -> Wording:
    when = {"later": AFTER, "then": AT_ONCE}.get(clause.link, f"within {clause.link} s of that")
    wait = None if clause.link == "later" else 0 if clause.link == "then" else int(clause.link)
    if is_first:
        when, wait = (AT_THE_START, 0) if "first" in clause.marks else (AT_ANY_TIME, None)
    over = f" over {clause.seconds} s" if clause.is_net else ""
    return Wording(clause.did + over, clause.did_not + over, when, wait, clause.seconds if clause.is_net else 1)
