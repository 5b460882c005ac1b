"""Every word that a guess is made from. A guess fills only the gaps that the user and the file leave."""

import re
from itertools import pairwise

from levelscope.model.objects import DOOR, END, SPECIAL_TAGS, START, squashed, words_of

KEY, SWITCH, TELEPORTER, LIFT = "key", "switch", "teleporter", "lift"
VOLUMES = ("water", "ladder", "one_way", "deadly")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a thing is for
_ROLES = {
    "one_way": _words("oneway jumpthrough jumpthru semisolid passthrough"),
    DOOR: _words("door gate gateway portcullis hatch barrier"),
    KEY: _words("key keycard"),
    SWITCH: _words("switch lever button pressureplate"),
    TELEPORTER: _words("teleporter teleport portal warp"),
    LIFT: _words("lift elevator movingplatform jumppad springboard trampoline"),
    "ladder": _words("ladder climbable"),
    "deadly": _words("lava spike killzone deathzone killplane"),
    "water": _words("water"),
}
PLAYERS = _words("player hero")
SPAWNS = _words("start spawn spawnpoint")
MONSTERS = _words("enemy mob monster boss")
HEALTH_PICKUPS = _words("health heart medkit medikit medpack healthpack stimpack")
PROJECTILES = _words("bullet projectile shot fireball")
AMMUNITION = _words("ammo ammunition")
PICKUPS = _words("coin gem chest treasure pickup collectible collectable loot powerup potion")
SECRETS = _words("secret hidden")
COLOURS = _words("red orange yellow green blue cyan purple pink white black gold golden silver bronze")
ARRIVALS, DEPARTURES = _words("out exit destination dest to end"), _words("in entry entrance from")
REMOVABLE, BRIDGES, PLATES = _words("wall block bridge"), _words("bridge"), _words("plate")
MARKS = _words("label message region trigger area zone location light camera")  # Nobody sees these.

# Beside one of these, a word such as "door" or "wall" names only what the thing belongs to, or is drawn on.
_TRIM = _words("light lamp frame mat step hole shaft sign sound shadow shade deco decor decoration decal detail trim")
_BACKDROP = _words("overlay above over behind under below background bg")
# These say nothing of which thing it is. A `d` is what is left of 2D or 3D.
_FILLER = _words("the locked lock item pickup mesh prop sm body area zone trigger static d")
_WATERS = _FILLER | _words("water deep lake pool river sea ocean plane surface volume layer tile")

# Each must be the whole name: `fence_end` is no place to finish. In a game's own files, the later ones count too.
_PLACES = {
    START: _words("start startpoint playerstart levelstart spawn spawnpoint playerspawn"),
    END: _words("end endpoint levelend finish"),
}
PLACES_IN_A_GAME = {
    START: ("player", "hero", "character"),
    END: ("exit", "levelexit", "exitdoor", "goal", "finishline", "endflag", "win", "flag"),
}

# What the names in a script mean
HEALTH = _words("health hp life lives heart hitpoint")
ABILITIES = _words("jump dash speed gravity fly wall ability abilities power powerup glide swim climb grapple")
PROGRESS = _words("has key got collected unlocked opened activated lever switch")
UNLOCKED = _words("unlocked completed cleared beaten")
_NUMBERING = _words("current cur curr actual active next last max highest index idx number num no nr id count counter")
MENUS = _words("menu title main hub lobby select settings options")
LEVELS, TEMPLATES = _words("level lvl stage world map room"), _words("base template select selector")
BEGINNINGS = _words("start play begin continue ok skip")
RETURNS = _words("back backdoor previous prev return")
CONTROLS_ON, CONTROLS_OFF = _words("enabled active can"), _words("disabled locked frozen")
_WINS = _words("win won winner victory congratulations congrats nextlevel nextscene nextstage endscreen ending credits")
_FINISHED = _words("complete completed finish finished clear cleared end ended done passed beaten won")
_STAGES = _words("level game stage map mission round")
_DEATHS = _words("die dies died dead death dying kill killed gameover lose lost defeat respawn")
_FAILURES, _BOOKKEEPING = _words("fail failed failure"), _words("set get update save")
_DYING, _OTHER_LOSSES = _words("die dies died death"), _words("enemy boss point score coin money focus")
_SPRINGS = _words("spring bounce jumppad trampoline launch")
_HARMS = _words("hurt damage damaged hit harm knockback")

# What it is made of
SOLIDS = _words("wall collision collider collide solid obstacle blocked blocker blocking impassable unwalkable")
OPEN = _words("passable walkable")
FLOORS = _words("floor ground terrain")
OPEN_GROUND = FLOORS | _words("grass path")
GROUNDS = FLOORS | _words("floors landscape plane heightmap")
PLATFORMS = _words("platform")
_NEGATION = re.compile(r"\b(?:no|non|not|without|un)\s?(?=" + "|".join(SOLIDS | OPEN) + r")|(?: off| free)$")

# What editors and exporters call things
FOLDERS = _words("parent group root rootnode empty node noded scene collection gameobject level environment")
FOLDERS |= _words("props objects world map sketchfabmodel gltfscenerootnode")
HELPER = re.compile(r"(?:^| )(nav ?mesh|navigation ?(mesh|region)|sky ?(box|dome|sphere)|noimp|occonly)(?: |$)|^sky$")
COLLIDER = re.compile(
    r"^U(?:CX|BX|SP|CP)_|[-_$](?:conv)?colonly|[-_. ]?(?:collider|collision(?:[-_ ]?shape)?(?:3d)?)s?", re.IGNORECASE
)
CONVEX = re.compile(r"^UCX_|[-_$]convcol(?:only)?(?=$|[._]\d+$)", re.IGNORECASE)
DETAIL = re.compile(r"(?:(?:^|[-_. ]+)(?i:lod)|LOD)[-_ ]?(\d)(?![a-zA-Z\d])")
FROM_THE_SIDE, FROM_ABOVE = re.compile("platform|gravity|sideview|sidescroll"), re.compile("topdown|overhead|overworld")

# What a game's tags, layers and scripts are called. These count only for an object with a collider.
ENDS = _words("goal finish win end exit flag flagpole victory complete")
BESIDE_AN_END = _FILLER | _words("level stage game final pole line point post door gate portal of on check checker")
BESIDE_AN_END |= _words("script controller handler behaviour collider box volume object platform condition pad")
_ROLES_IN_A_GAME = {"ladder": _words("climbing"), "deadly": _words("hazard kill death deadly")}
NAMES_OF_ROLES = {"deadly": "kill zone"}
VERBS = {"water": ("swim",), "ladder": ("climb", "ladder")}  # Some script must have one, or nobody does that.
LOCKS = _words("key keycard locked")
OUTSIDE_PLAY = _words("menu title splash intro credit loading loader boot select option setting over victory start")
WAYPOINTS = _words("waypoint point")

# What a player's fields are called
STEERING = _words("move movement walk horizontal direction")
JUMPS, PACES = _words("jump jumping"), _words("speed run walk move")
OTHER_MOVES = _words("wall double air climb slide crouch dash fall swim rot rotate rotation turn look mouse bullet min")
NO_STRENGTHS = _words("time timer count counter left buffer cut multiplier delay cooldown timeout")
GRAVITIES = (["gravity"], ["m", "gravity"], ["gravity", "value"], ["gravity", "force"])
# The ways in which Godot's and Unity's scripts let a player down through a one-way platform.
DROPS_THROUGH = re.compile(
    r"(?:drop|fall|pass)_?(?:down|thr)|one_?way|set_?collision_?mask|collision_?mask *[-+^&|]?=[^=]"
    r"|collision_?exception|position\.y *\+= *\d|ignore(?:layer)?collision|platformeffector|rotationaloffset",
    re.IGNORECASE,
)
FALLS = re.compile(r"is_?on_?floor|gravity", re.IGNORECASE)
AIR_JUMPS = re.compile(r"(?:m?_)?(?:max_?)?(?:(?:extra|air)_?jumps|jumps_?in_?air)", re.IGNORECASE)


def has_word(name: str, words: frozenset[str]) -> bool:
    return any(word in words or word.removesuffix("s") in words for word in words_of(name))


def _phrases(words: list[str]) -> set[str]:
    return {*words, *map("".join, pairwise(words))}


def says_win(name: str) -> bool:
    """`show_victory` and `LevelCompleted` do, and `animation_finished` does not."""
    phrases = _phrases(words_of(name))
    return bool(phrases & _WINS or (phrases & _FINISHED and phrases & _STAGES)) and not (
        says_death(name) or _is_a_handler(name)
    )


def says_death(name: str) -> bool:
    """`respawn` and `Level failed` do. `set_respawn_point` and `Failed to save` do not."""
    words = words_of(name)
    is_failure = has_word(name, _FAILURES) and (has_word(name, _STAGES) or len(words) <= 2)
    is_bookkeeping = "respawn" in words and words[0] in _BOOKKEEPING
    is_anothers = has_word(name, _OTHER_LOSSES) and not has_word(name, PLAYERS)
    return bool(_phrases(words) & _DEATHS or is_failure) and not (is_bookkeeping or is_anothers or _is_a_handler(name))


def says_own_death(name: str) -> bool:
    """In a crate's own script, `die` is the crate's death."""
    return has_word(name, _DYING) and not has_word(name, PLAYERS)


def names_a_level_number(name: str) -> bool:
    """`current_level` does. `level_deaths` and `level_2_score` do not."""
    words = {word.removesuffix("s") for word in words_of(name)}
    return words <= LEVELS | UNLOCKED | _NUMBERING and not re.search(r"\d", name)


def says_spring(name: str) -> bool:
    return bool(_phrases(words_of(name)) & _SPRINGS)


def says_harm(name: str) -> bool:
    return has_word(name, _HARMS) and not _is_a_handler(name)


def _is_a_handler(name: str) -> bool:
    """`_on_hit_box_body_entered` runs whatever entered."""
    return has_word(name, frozenset(["entered", "exited"]))


def role_in(name: str) -> str:
    """A door, one of the roles above, one of the VOLUMES, or nothing. `Key Light` and `Water Tower` have none."""
    words = [word.removesuffix("s") if len(word) > 3 else word for word in words_of(name)]
    phrases = _phrases(words)
    role = next((role for role, known in _ROLES.items() if phrases & known), "")
    if role == DOOR and (last := next((one for one in (KEY, SWITCH) if words[-1] in _ROLES[one]), "")):
        role = last  # `Door Key` is a key.
    is_trim = bool(phrases & _TRIM or "wall" in words) and role != SWITCH
    return "" if is_trim or (role == "water" and not set(words) <= _WATERS) else role


def role_in_a_game(name: str) -> str:
    """For a tag, a layer or a script, such as `Hazards`."""
    return role_in(name) or next((role for role, known in _ROLES_IN_A_GAME.items() if has_word(name, known)), "")


def volume_in(name: str) -> str:
    return role if (role := role_in(name)) in VOLUMES else ""


def tags_in_name(name: str) -> frozenset[str]:
    """The tags that a name spells out, as `Landmark_Tower` or `old-narrative-stage.002` do."""
    words = words_of(name)
    spelt = {tag for tag in SPECIAL_TAGS if squashed(tag) in _phrases(words)}
    if DOOR in words and role_in(name) == DOOR:
        spelt.add(DOOR)
    return frozenset(spelt | {tag for tag, names in _PLACES.items() if "".join(words) in names})


def without_filler(name: str) -> str:
    """`GoalArea2D` is `goal`."""
    return "".join(word for word in words_of(name) if word not in _FILLER)


def qualifiers_of(name: str) -> set[str]:
    """What tells a key, a door or a switch from the others, such as `blue`, `cellar` or `2`."""
    numbers = re.findall(r"(?<![.(\d])\d{1,2}(?![\ddD])", name)
    return {*words_of(name), *(number.lstrip("0") or "0" for number in numbers)}.difference(_FILLER, *_ROLES.values())


def likeness(one: set[str], other: set[str]) -> int:
    """How well two sets of qualifiers agree. It is 0 if they share none, or differ in their colours or numbers."""
    for kind in (COLOURS.__contains__, str.isdecimal):
        ours, theirs = set(filter(kind, one)), set(filter(kind, other))
        if ours and theirs and ours.isdisjoint(theirs):
            return 0
    return 2 * len(one & other) + (1 if one and one == other else 0)


def named_solid(name: str, *, is_side: bool = False) -> bool | None:
    """True for `Walls` and `Not walkable`, False for `NoCollision`, and None for `Wall Shadows` and `Grass`.

    Seen from the side, ground and platforms are solid too.
    """
    text, negations = _NEGATION.subn("", " ".join(words_of(name)))
    if has_word(text, OPEN):
        return bool(negations) or (False if has_word(text, SOLIDS) else None)
    if negations:
        return False if has_word(text, SOLIDS) else None
    solids = SOLIDS | FLOORS | PLATFORMS | {"ledge"} if is_side else SOLIDS
    return True if has_word(text, solids) and not has_word(text, _TRIM | _BACKDROP) else None
