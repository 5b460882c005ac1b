"""Small PuzzleScript games, which share their objects."""

PUSH = "[ > Player | Crate ] -> [ > Player | > Crate ]"

_TEMPLATE = """{prelude}

OBJECTS

Background .
green

Target T
darkblue

Wall W
brown

Player P
black orange
.000.
.111.
00000
.000.
.0.0.

Crate C
orange

Ball B
red

Spark S
yellow

Glow G
white

LEGEND

D = Crate and Target
Thing = Crate or Ball
Decor = Spark or Glow

SOUNDS

COLLISIONLAYERS

Background
Target
Decor
Player, Wall, Thing

RULES

{rules}

WINCONDITIONS

{win}

LEVELS

{levels}
"""


def game(rules, levels, win="all Target on Crate", prelude="title A test"):
    return _TEMPLATE.format(prelude=prelude, rules=rules, win=win, levels=levels)


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1
