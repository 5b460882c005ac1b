"""Cuts a game's source into its sections' lines, with the comments taken out."""

import re
from typing import NamedTuple

from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about

PRELUDE = "prelude"
SECTIONS = ("objects", "legend", "sounds", "collisionlayers", "rules", "winconditions", "levels")

_HEADING = re.compile(rf"({'|'.join(SECTIONS)})\b(.*)", re.IGNORECASE)
_HEADING_LINE = re.compile(rf"^[ \t]*({'|'.join(SECTIONS)})[ \t]*(?:\(.*)?$", re.IGNORECASE | re.MULTILINE)
_MESSAGES = {
    "rules": re.compile(r"(?:^|[\s\]>])message\s", re.IGNORECASE),
    "levels": re.compile(r"^\s*message", re.IGNORECASE),
}
# The words of PuzzleScript Plus, PuzzleScript Next and Pattern:Script, by where they stand.
_EXTENSIONS = {
    PRELUDE: (
        "allow_undo_level animate_interval author_color case_sensitive continue_is_level_select custom_font "
        "debug_switch enable_pause export_options font_size game_uri keyhint_color level_select level_select_lock "
        "level_select_solve_symbol level_select_unlocked_ahead level_select_unlocked_rollover level_title_style "
        "load_images local_radius message_text_align mouse_clicks mouse_drag mouse_left mouse_rdrag mouse_right "
        "mouse_rup mouse_up nokeyboard runtime_metadata_twiddling runtime_metadata_twiddling_debug "
        "show_level_title_in_menu sitelock_hostname_whitelist sitelock_origin_whitelist skip_title_screen "
        "smoothscreen smoothscreen_debug sprite_size status_line tags text_controls text_message_continue "
        "title_color tween_easing tween_length tween_snap"
    ),
    "legend": "mappings",
    "rules": "border global gosub goto lclick link log nosave once quit rclick status subroutine undo",
    "levels": "goto input level link section title",
}


class Line(NamedTuple):
    number: int
    column: int  # Of `text`, from 0.
    text: str  # Up to the first comment that follows it. It is empty on a blank line.
    after: str = ""  # What follows that comment, which only some sections read.

    @property
    def words(self) -> str:
        return f"{self.text} {self.after}".strip()


def at_line(number: int, words: str) -> str:
    return about("source", f"line {number}: {words}")


def mistake(number: int, words: str) -> InputError:
    return InputError(at_line(number, words))


def refuse_extension(section: str, number: int, word: str) -> None:
    """Call with a word that the standard language does not have in this section."""
    if word.lower() in _EXTENSIONS.get(section, "").split():
        raise mistake(number, f"{word} is an extension from a fork of PuzzleScript; only the standard language is read")


def is_source(text: str) -> bool:
    headings = {heading.lower() for heading in _HEADING_LINE.findall(text)}
    return len(headings) > 2 or {"objects", "legend"} <= headings


def split_sections(text: str) -> dict[str, tuple[Line, ...]]:
    """Each section's lines. Its heading comes first, as a blank line."""
    sections, section = {PRELUDE: [Line(1, 0, "")]}, PRELUDE
    depth = opened_at = 0
    for number, whole in enumerate(text.split("\n"), 1):
        opened_at = opened_at if depth else number
        line, depth = _without_comments(number, whole, depth, section)
        if line is None or _is_underline(line, section):
            continue
        if section != "levels" and (heading := _HEADING.match(line.words)):
            section = heading[1].lower()
            _require_next(section, len(sections) - 1, number)
            if heading[2].strip():
                raise mistake(number, f"the heading {section.upper()} must be alone on its line")
            sections[section] = [Line(number, 0, "")]
        else:
            sections[section].append(line)
    if section != "levels":
        missing = SECTIONS[len(sections) - 1].upper()
        if depth:
            raise mistake(opened_at, f"this comment is never closed, so there is no {missing} section")
        raise mistake(number, f"the game ends here, without its {missing} section")
    return {name: tuple(lines) for name, lines in sections.items()}


def _require_next(section: str, place: int, number: int) -> None:
    if section in SECTIONS[:place]:
        raise mistake(number, f"this is a second {section.upper()} section")
    if section != SECTIONS[place]:
        raise mistake(number, f"a {SECTIONS[place].upper()} section must come before this one, even if it is empty")


def _is_underline(line: Line, section: str) -> bool:
    if not line.text.startswith("="):
        return False
    is_plain = not line.words.strip("= \t")
    if not is_plain and section != "levels":
        raise mistake(line.number, "only a comment may follow the equals signs that start a line")
    return is_plain


def _without_comments(number: int, whole: str, depth: int, section: str) -> tuple[Line | None, int]:
    """The line, or None if it is all comment, and how many comments are open after it."""
    if not depth and "(" not in whole and ")" not in whole:
        return Line(number, len(whole) - len(whole.lstrip()), whole.strip()), 0
    pieces, start = [], 0
    for bracket in re.finditer(r"[()]", whole):
        if not depth:
            if section in _MESSAGES and _MESSAGES[section].search(whole[start : bracket.start()]):
                break  # A message runs to the end of its line, brackets and all.
            pieces.append((start, whole[start : bracket.start()]))
        depth = depth + 1 if bracket[0] == "(" else max(depth - 1, 0)
        start = bracket.end()
    tail = "" if depth else whole[start:]
    written = [(column, piece) for column, piece in [*pieces, (start, tail)] if piece.strip()]
    if not written:
        return Line(number, 0, "") if tail else None, depth  # Spaces after a comment make the line a blank one.
    (column, first), *others = written
    after = " ".join(piece for _, piece in others)
    return Line(number, column + len(first) - len(first.lstrip()), first.strip(), after), depth
