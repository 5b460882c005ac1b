"""What is learned of small games with no set-up, and the verdicts that follow."""

import json
import sys

import pytest

import levelscope
from levelscope import InputError
from levelscope.features.subject import open_subject
from levelscope.formats.scripts.body_trials import BodyTrials
from tests.scripts.games import DIES, WINS, area, floor, game, player, solid

DOUBLE = 'elif Input.is_action_just_pressed("jump") and jumps < 1:', "    jumps += 1", "    velocity.y = -300"
WALL = 'elif Input.is_action_just_pressed("jump") and is_on_wall():', "    velocity.y = -300"
DASH = 'if Input.is_action_just_pressed("dash") and not jumps:', "    jumps = 1", "    position.x += 60"
SPRINT = ('if Input.is_action_pressed("dash"):', "    velocity.x *= 2")
IN_CSHARP = """
using Godot;
public partial class Player : CharacterBody2D {
    [Export] public float JumpSpeed { get; set; } = 300;
    public override void _PhysicsProcess(double delta) {
        Vector2 velocity = Velocity;
        velocity.Y += 1000 * (float)delta;
        velocity.X = Input.GetAxis("left", "right") * 120;
        if (Input.IsActionJustPressed("jump") && IsOnFloor()) velocity.Y = -JumpSpeed;
        Velocity = velocity;
        MoveAndSlide();
    }
}"""
LIFT = "extends Node2D\nvar t = 0.0\nfunc _process(delta):\n    t += delta\n    position.y = -77 + 70 * cos(t)"
KEY = "body.keys += 1\nqueue_free()"


def door(x, top=0, does=WINS, name="Thing"):
    return area(name, (x, top - 30, x + 20, top), does)


def verdict(path, **options):
    return levelscope.access(path, **options).end_is_reachable


def walled(x):
    return (
        solid("West", (x - 30, -80, x - 20, 0)),
        solid("East", (x + 40, -80, x + 50, 0)),
        solid("Lid", (x - 30, -90, x + 50, -80)),
    )


@pytest.mark.parametrize(
    ("script", "language", "line"), [(None, "gd", "Player.gd:11"), (IN_CSHARP, "cs", "Player.cs:10")]
)
def test_the_jump_and_the_end_are_learned_and_the_review_says_from_where(tmp_path, script, language, line):
    found = levelscope.review(
        game(tmp_path, floor(0, 100), floor(160, 300), door(250), player_script=script, language=language)
    )
    facts = " ".join(fact.message for fact in found.facts)
    assert not found.findings and "It can be finished" in facts
    assert f"jumps 47.5 px ({line})" in facts and "It ends at Thing: it loads level_2.tscn, Thing.gd:4" in facts


@pytest.mark.parametrize(
    ("move", "things", "size"),
    [
        (DOUBLE, [floor(0, 100), floor(100, 300, -80), door(250, -80)], {"air_jumps": 1}),
        (DOUBLE, [floor(0, 100), floor(230, 300), door(250)], {"air_jumps": 1}),
        (WALL, [floor(0, 100), floor(100, 300, -200), door(250, -200)], {"wall_jump": 47.5}),
        (DASH, [floor(0, 100), floor(220, 300), door(250)], {"dash": 60}),
        (SPRINT, [floor(0, 100), floor(220, 300), door(250)], {"sprint": 240}),
    ],
)
def test_a_move_is_learned_and_opens_a_way_that_is_shut_without_it(tmp_path, move, things, size):
    found = levelscope.access(game(tmp_path / "with", *things, player_script=player(*move)))
    assert found.end_is_reachable and {name: found.to_json()["body"][name] for name in size} == pytest.approx(
        size, rel=0.02
    )
    without = game(tmp_path / "without", *things)
    assert verdict(without) is False
    assert verdict(without, body=size | {"wall_jump_reach": float("inf")})


def test_a_double_jump_goes_no_higher_than_both_and_a_stated_jump_stands_for_both(tmp_path):
    path = game(tmp_path, floor(0, 100), floor(100, 300, -110), door(250, -110), player_script=player(*DOUBLE))
    assert (
        verdict(path) is False and verdict(path, jump_height=60) is False and verdict(path, jump_height=60, air_jumps=1)
    )


@pytest.mark.parametrize(("rise", "wanted"), [(46, True), (50, None), (54, False)])
def test_a_miss_by_less_than_a_trial_can_tell_is_unknown(tmp_path, rise, wanted):
    assert verdict(game(tmp_path, floor(0, 100), floor(100, 300, -rise), door(250, -rise))) is wanted


def test_a_shaft_is_climbed_only_if_it_is_narrow_and_a_miss_is_unknown(tmp_path):
    def shaft(name, left):
        return game(
            tmp_path / name,
            floor(-200, 100),
            floor(100, 300, -200),
            solid("Side", (left - 10, -220, left, -30)),
            door(250, -200),
        )

    found = levelscope.access(shaft("narrow", 60), wall_jump=40)
    assert found.end_is_reachable and "jump from wall to wall" in " ".join(step.words for step in found.route)
    assert verdict(shaft("wide", -100), wall_jump=40) is None


@pytest.mark.parametrize("move", [(), DOUBLE, WALL, DASH])
def test_an_end_that_is_walled_in_is_a_no(tmp_path, move):
    assert verdict(game(tmp_path, floor(0, 400), door(250), *walled(250), player_script=player(*move))) is False


def test_a_flight_that_was_not_measured_is_a_doubt(tmp_path):
    flies = player('if Input.is_action_pressed("jump"):', "    velocity.y = -100")
    found = levelscope.access(
        game(tmp_path, floor(0, 100), floor(100, 300, -300), door(250, -300), player_script=flies)
    )
    assert found.end_is_reachable is None and "jump" in found.to_json()["why_unknown"]


@pytest.mark.parametrize(("second", "wanted"), [(150, True), (350, False)])
@pytest.mark.parametrize("is_counted", [False, True])
def test_an_end_needs_all_that_its_script_asks_for(tmp_path, second, wanted, is_counted):
    takes = KEY + (f"\nif body.keys == 2:\n    {WINS}" if is_counted else "")
    things = [
        door(60, does=takes, name="Gem1"),
        door(second, does=takes, name="Gem2"),
        door(90, does="queue_free()", name="Leaf"),
    ]
    things += [] if is_counted else [door(250, does=f"if body.keys >= 2:\n    {WINS}")]
    found = levelscope.access(game(tmp_path, floor(0, 420), *things, *walled(350)))
    assert found.end_is_reachable is wanted
    assert not wanted or [step.name for step in found.route if step.action == "take"] == ["Gem1", "Gem2"]


@pytest.mark.parametrize(
    "things",
    [
        [floor(0, 100), floor(160, 300), area("Gem", (125, -38, 135, -30), KEY)],
        [floor(0, 300), area("Gem", (-30, -40, -24, -30), KEY)],
    ],
    ids=["low over a gap", "out and back"],
)
def test_a_pickup_in_mid_air_is_taken_on_the_way(tmp_path, things):
    assert verdict(game(tmp_path, *things, door(250, does=f"if body.keys:\n    {WINS}")))


@pytest.mark.parametrize(("coin", "wanted"), [(60, True), (350, False)])
def test_a_key_that_costs_a_coin_opens_an_exit_that_turns_others_away(tmp_path, coin, wanted):
    things = [
        door(coin, does=KEY, name="Coin"),
        door(120, does="if body.keys:\n    body.has_pass = true", name="Booth"),
        door(250, does=f"if not body.has_pass:\n    return print('You lose')\n{WINS}"),
    ]
    script = player().replace("var keys", "var has_pass\nvar keys", 1).replace("has_pass", "has_pass = false")
    assert verdict(game(tmp_path, floor(0, 420), *things, *walled(350), player_script=script)) is wanted


@pytest.mark.parametrize(
    ("does", "more"),
    [
        (f"await get_tree().create_timer(6).timeout\n{WINS}", ""),
        (f"print('Failed to save the time')\n{WINS}", ""),
        (f"body_exited.connect(func(_body): {WINS})", ""),
        (f"if ConfigFile.new().get_value('game', 'is_open', true):\n    {WINS}", ""),
        (
            "is_near = true",
            "var is_near\nfunc _input(event):\n    if is_near and event is InputEventMouseButton and event.pressed:"
            f"\n        if event.button_index == MOUSE_BUTTON_RIGHT:\n            {WINS}",
        ),
    ],
    ids=["late", "a complaint", "on leaving", "no saved game", "a click nearby"],
)
def test_an_end_is_found_however_it_goes_off(tmp_path, does, more):
    assert verdict(game(tmp_path, floor(0, 300), area("Thing", (250, -30, 270, 0), does, more)))


@pytest.mark.parametrize(
    "script",
    [
        player().replace("just_pressed", "just_released"),
        player().replace('Input.is_action_just_pressed("jump") and ', ""),
        player("position.x = min(position.x, 150)"),
        player() + "func _ready():\n    await get_tree().create_timer(1.5).timeout\n    get_tree().paused = true\n",
        player(
            'velocity.x = 120 * sign(get_global_mouse_position().x - position.x) * Input.get_action_strength("use")'
        ),
    ],
    ids=["as the key is let go", "by itself", "near the screen's edge", "after a hint", "toward the mouse"],
)
def test_a_jump_is_measured_however_it_is_made(tmp_path, script):
    body = levelscope.load(game(tmp_path, floor(0, 300), door(250), player_script=script)).body
    assert (body.speed, body.jump_height, body.jump_distance) == pytest.approx((120, 47.5, 82), rel=0.06)


@pytest.mark.parametrize(
    ("does", "wanted"),
    [("pass", False), ("get_parent().add_child(StaticBody2D.new())", None), ("collision_mask ^= 1", None)],
    ids=["nothing", "puts down a block", "swaps the walls"],
)
def test_an_input_that_changes_the_solids_is_a_doubt(tmp_path, does, wanted):
    script = player('if Input.is_action_just_pressed("use"):', f"    {does}")
    assert verdict(game(tmp_path, floor(0, 100), floor(100, 300, -90), door(250, -90), player_script=script)) is wanted


def test_an_end_may_load_its_own_level_by_a_count_and_a_crates_death_is_not_the_players(tmp_path):
    counts = 'body.level += 1\nget_tree().change_scene_to_file("res://level_%d.tscn" % body.level)'
    things = door(250, does=counts), area("Crate", (100, -90, 200, 0), "die()", "func die():\n    pass")
    script = player().replace("var keys", "var level = 0\nvar keys", 1)
    assert verdict(game(tmp_path, floor(0, 300), *things, player_script=script))


@pytest.mark.parametrize(("depth", "wanted"), [(150, False), (300, True)])
def test_a_script_that_kills_below_some_depth_bars_the_way(tmp_path, depth, wanted):
    things = floor(0, 100), solid("Low", (100, 200, 300, 240)), solid("Bed", (-200, 400, 0, 440)), door(250, 200)
    found = levelscope.access(game(tmp_path, *things, player_script=player(f"if position.y > {depth}:", f"    {DIES}")))
    assert found.end_is_reachable is wanted and not found.soft_locks


def test_a_death_that_is_counted_is_no_end(tmp_path):
    things = floor(0, 420), door(100, does=f"body.level_deaths += 1\n{DIES}", name="Trap"), door(350), *walled(350)
    script = player().replace("var keys", "var level_deaths = 0\nvar keys", 1)
    assert verdict(game(tmp_path, *things, player_script=script)) is False


def test_a_level_with_nothing_solid_is_refused_in_words(tmp_path):
    with pytest.raises(InputError, match="no ground"):
        levelscope.access(game(tmp_path, door(250)))


def test_a_ledge_with_a_steep_rim_is_jumped_onto_from_the_floor_below(tmp_path):
    path = game(tmp_path, floor(-400, 600), door(140, -60, name="Goal"), player_script=player(*DOUBLE))
    corners = "PackedVector2Array(90, -40, 100, -60, 200, -60, 210, -40)"
    rock = '[node name="Rock" type="StaticBody2D" parent="."]\n[node name="S" type="CollisionPolygon2D" parent="Rock"]'
    path.write_text(path.read_text().replace("[connection", f"{rock}\npolygon = {corners}\n[connection", 1))
    assert "jump" in [step.action for step in levelscope.access(path, jump_height=70, jump_distance=60).route]


def test_a_frozen_rigid_body_is_a_platform(tmp_path):
    raft = solid("Raft", (150, 0, 190, 8), "extends RigidBody2D\nfunc drop():\n    freeze = false", "RigidBody2D")
    path = game(tmp_path, floor(0, 100), raft, floor(240, 300), door(270))
    path.write_text(path.read_text().replace('"RigidBody2D" parent="."]', '"RigidBody2D" parent="."]\nfreeze = true'))
    assert verdict(path)


def test_a_plug_in_that_never_returns_and_a_damaged_model_stop_nothing_else(tmp_path):
    path = game(tmp_path, floor(0, 100), floor(160, 300), door(250), settings='[autoload]\nNet="*res://net.gd"')
    (tmp_path / "net.gd").write_text("extends Node\nfunc _process(_delta):\n    while Socket.read() != null: pass\n")
    (tmp_path / "gun.glb").write_text("version https://git-lfs.github.com/spec/v1")
    gun = '[ext_resource type="PackedScene" path="res://gun.glb" id="gun"]\n[ext_resource'
    text = path.read_text().replace("[ext_resource", gun, 1)
    path.write_text(
        text.replace("[connection", '[node name="G" parent="Player" instance=ExtResource("gun")]\n[connection')
    )
    found = levelscope.access(path)
    assert found.end_is_reachable and "net.gd is not followed" in " ".join(found.notes)
    assert "gun.glb cannot be read: it is only a Git LFS pointer" in " ".join(found.notes)


def test_a_switch_that_takes_a_key_press_removes_a_wall(tmp_path):
    lever = "func _process(_delta):\n    if is_near and Input.is_action_just_pressed('use'):"
    lever += "\n        $'../Slab'.queue_free()"
    things = floor(0, 300), solid("Slab", (150, -200, 160, 0)), door(250)
    found = levelscope.access(
        game(tmp_path, *things, area("Stone", (60, -30, 80, 0), "is_near = true", f"var is_near\n{lever}"))
    )
    assert found.end_is_reachable and ("press", "Stone") in [step[:2] for step in found.route]


@pytest.mark.parametrize(
    ("thing", "action"),
    [
        (area("Plant", (70, -6, 90, 0), "body.velocity.y = -600"), "ride"),
        (area("Well", (70, -30, 90, 0), "body.position = Vector2(200, -160)"), "teleport"),
        (
            solid(
                "Slab",
                (60, -10, 98, -4),
                LIFT,
                "AnimatableBody2D",
            ),
            "ride",
        ),
    ],
)
def test_a_spring_a_teleport_and_a_platform_are_found_by_what_they_do(tmp_path, thing, action):
    found = levelscope.access(game(tmp_path, floor(0, 100), floor(100, 300, -150), door(250, -150), thing))
    assert found.end_is_reachable and (action, thing[0]) in [step[:2] for step in found.route]


def test_a_ferry_sets_off_when_it_is_boarded(tmp_path):
    ferry = "extends Node2D\nvar speed = 0\nfunc _process(delta):"
    ferry += "\n    position.x = min(position.x + speed * delta, 370)"
    things = (
        solid("Slab", (102, 0, 142, 6), ferry, "AnimatableBody2D"),
        area("Deck", (102, -10, 142, 0), "$'../Slab'.speed = 60"),
    )
    assert verdict(game(tmp_path, floor(0, 100), floor(400, 500), door(450), *things))


def test_what_kills_bars_the_way_and_a_pit_that_has_it_is_no_soft_lock(tmp_path):
    wide = area("Grass", (60, -8, 200, 0), DIES)
    assert verdict(game(tmp_path / "wide", floor(0, 300), wide, door(250))) is False
    pit = solid("Bed", (100, 200, 160, 210)), solid("Left", (90, 0, 100, 210)), solid("Right", (160, 0, 170, 210))
    things = floor(0, 100), floor(160, 300), *pit, door(250)
    assert levelscope.review(game(tmp_path / "bare", *things)).faults
    assert not levelscope.review(game(tmp_path / "spiked", *things, area("Grass", (140, 192, 160, 200), DIES))).findings


def test_a_player_who_does_not_fall_is_seen_from_above_after_a_countdown(tmp_path):
    walker = """
    extends CharacterBody2D
    func _ready():
        get_tree().paused = true
        await get_tree().create_timer(3).timeout
        get_tree().paused = false
    func _physics_process(_delta):
        velocity = Input.get_vector("left", "right", "up", "down") * 90
        move_and_slide()
    """
    level = levelscope.load(game(tmp_path, floor(0, 300), door(250), player_script=walker))
    assert not level.axes.is_side and level.body.speed == pytest.approx(90)


@pytest.mark.parametrize(
    "script", ["extends CharacterBody2D\nfunc (:", player("while true:", "    pass")], ids=["broken", "endless"]
)
def test_a_player_that_cannot_be_run_leaves_the_jump_unknown_and_says_why(tmp_path, script):
    found = levelscope.access(
        game(tmp_path, floor(0, 100), floor(160, 300), door(250, name="Goal"), player_script=script)
    )
    assert found.end_is_reachable is None and any("not followed" in note or "cut short" in note for note in found.notes)


def test_an_end_that_hangs_on_what_is_not_modelled_is_unknown(tmp_path):
    assert verdict(game(tmp_path, floor(0, 300), door(250, does=f"if Steam.is_locked():\n    return\n{WINS}"))) is None


def test_a_dangling_texture_refuses_nothing_and_a_dangling_shape_is_named(tmp_path):
    path = game(tmp_path, floor(0, 300), door(250))
    text = path.read_text()
    path.write_text(text + '[node name="Look" type="Sprite2D" parent="."]\ntexture = ExtResource("gone")\n')
    assert verdict(path)
    path.write_text(text.replace('shape = SubResource("1")', 'shape = SubResource("gone")'))
    with pytest.raises(InputError, match="SubResource 'gone'"):
        levelscope.load(path)


def test_a_blend_file_is_read_from_godots_own_copy(tmp_path):
    path = game(tmp_path, floor(0, 100), floor(300, 400), door(350))
    text = path.read_text().replace("\n", '\n[ext_resource type="PackedScene" path="res://bridge.blend" id="b"]\n', 1)
    path.write_text(text + '[node name="Bridge" parent="." instance=ExtResource("b")]\n')
    assert verdict(path) is None
    (tmp_path / "bridge.blend.import").write_text('[remap]\npath="res://copy.tscn"\n')
    (tmp_path / "copy.tscn").write_text(
        '[gd_scene format=3]\n[node name="Deck" type="StaticBody2D"]\n[node name="Shape" type="CollisionPolygon2D" '
        'parent="."]\npolygon = PackedVector2Array(100, 0, 300, 0, 300, 9, 100, 9)\n'
    )
    assert verdict(path)


def test_actions_on_one_key_are_pressed_together_and_a_start_button_is_pressed(tmp_path):
    shy = player('if not (is_begun and Input.is_action_pressed("ui_right")):', "    velocity.x = 0")
    path = game(tmp_path, floor(0, 300), player_script=shy + "var is_begun\nfunc begin():\n    is_begun = true")
    button = '[node name="Play" type="Button" parent="."]\n'
    path.write_text(f'{path.read_text()}{button}[connection signal="pressed" from="Play" to="Player" method="begin"]')
    with (tmp_path / "project.godot").open("a") as settings:
        settings.write('right={"events": [Object(InputEventKey,"keycode":0,"physical_keycode":4194321)]}\n')
    assert levelscope.load(path).body.speed == pytest.approx(120)


def test_solids_with_flipped_faces_join_into_one_room(tmp_path):
    rooms = "".join(
        f'[node name="Room{x}" type="CSGBox3D" parent="Hall"]\nflip_faces = true\n'
        f"size = Vector3(12, 4, 6)\nposition = Vector3({x}, 2, 0)\n"
        for x in (0, 10)
    )
    (tmp_path / "hall.tscn").write_text(
        f'[gd_scene format=3]\n[node name="Level" type="Node3D"]\n'
        f'[node name="Hall" type="CSGCombiner3D" parent="."]\nuse_collision = true\n{rooms}'
    )
    assert verdict(tmp_path / "hall.tscn", start=(-3, 0, 0), end=(13, 0, 0), jump_height=0)


# A whole project


def test_the_shipped_game_has_its_planted_fault_and_its_player_is_tried_once(tmp_path, monkeypatch):
    tried, usual = [], BodyTrials.movement
    monkeypatch.setattr(BodyTrials, "movement", lambda trials: tried.append(1) or usual(trials))
    found = levelscope.review("example:lighthouse", out=tmp_path, jobs=1)
    levels = json.loads((tmp_path / "result.json").read_text())["levels"]
    assert [(one["name"], one["end_is_reachable"]) for one in levels] == [
        (f"levels/level_{n}.tscn", n < 3) for n in (1, 2, 3)
    ]
    assert len(found.faults) == 1 and "Oil" in found.faults[0].message and len(tried) <= 1
    assert len(list(tmp_path.glob("level-*.png"))) == 3


def test_a_level_with_no_player_gets_the_projects(tmp_path):
    text = game(tmp_path, floor(0, 100), floor(160, 300), door(250)).read_text()
    start, end = text.index('[node name="Player"'), text.index('[node name="Floor0"')
    own = text[start:end].replace(' parent="."', "").replace('parent="Player"', 'parent="."')
    (tmp_path / "hero.tscn").write_text(text[: text.index('[node name="Level"')] + own)
    (tmp_path / "level_1.tscn").write_text(
        f'{text[:start]}[node name="Start" type="Marker2D" parent="."]\nposition = Vector2(20, -8)\n{text[end:]}'
    )
    (level,) = levelscope.review(tmp_path).levels
    assert (level.name, level.end_is_reachable) == ("level_1.tscn", True)


def test_a_projects_settings_hold_for_each_level_and_a_side_file_wins(tmp_path):
    things = (
        floor(0, 100),
        floor(100, 300, -150),
        area("Pad", (70, -6, 90, 0), "pass"),
        door(250, -150, "pass"),
        door(200, -150, "pass", "Gem"),
    )
    path = game(tmp_path, *things)
    (tmp_path / "levelscope.toml").write_text(
        "deadly = ['Lava']\nsprings = [{ name = 'Pad', height = 160 }, { name = 'Absent', height = 9 }]\n"
        "ends = [{ name = 'Thing', needs = 'Gem' }]\nlocks = [{ door = 'Gate' }]\n[[check]]\ngame = 'absent.py'\n"
    )
    found = levelscope.review(path)
    assert not found.findings and found.facts[0].message == "It can be finished, by way of the Gem."
    path.with_suffix(".levelscope.toml").write_text("springs = [{ name = 'Pad', height = 100 }]")
    assert verdict(path) is False


def test_check_takes_a_project_and_marks_its_failures_for_github(tmp_path, monkeypatch, cli):
    game(tmp_path, floor(0, 300), door(250))
    game(tmp_path, floor(0, 400), door(250), *walled(250), name="level, 2")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    ran = cli("check", tmp_path)
    assert ran.status == 1 and "::error file=level%2C 2.tscn,title=level%2C 2.tscn::end_reachable is no" in ran.out
    assert "file=level_1" not in ran.out
    (tmp_path / "levelscope.toml").write_text("passable = ['West']")
    assert cli("check", tmp_path).status == 0


@pytest.mark.parametrize(
    ("more", "wanted"), [("pass", False), ('if Input.is_action_just_pressed("down"): position.y += 1', None)]
)
def test_a_script_may_let_the_player_down_through_a_platform(tmp_path, more, wanted):
    walls = solid("West", (-10, -99, 0, 140)), solid("East", (100, -99, 110, 140)), solid("Cellar", (0, 120, 100, 140))
    path = game(tmp_path, solid("Plank", (0, 0, 100, 4)), *walls, door(60, 120), player_script=player(more))
    path.write_text(path.read_text().replace('parent="Plank"]', 'parent="Plank"]\none_way_collision = true'))
    assert verdict(path) is wanted


def test_a_view_that_nothing_in_a_game_shows_is_asked_for(tmp_path):
    path = game(
        tmp_path,
        floor(0, 100),
        floor(160, 300),
        area("Finish", (250, -30, 270, 0), WINS),
        player_script="extends Node2D",
    )
    (tmp_path / "project.godot").write_text("config_version=5\n")
    path.write_text(path.read_text().replace("CharacterBody2D", "Node2D"))
    found = levelscope.access(path)
    assert found.end_is_reachable is None and "from the side or from above" in found.space.why_unknown
    assert verdict(path, view="above")


def test_a_projects_main_scene_is_opened_once(tmp_path, monkeypatch):
    game(tmp_path, floor(0, 300), door(250))
    game(
        tmp_path,
        floor(0, 300),
        door(250),
        *walled(250),
        name="level_3",
        settings='[application]\nrun/main_scene="res://level_3.tscn"',
    )
    opened, review = [], sys.modules[levelscope.review.__module__]
    monkeypatch.setattr(
        review, "open_subject", lambda path, options: opened.append(path) or open_subject(path, options)
    )
    found = levelscope.review(tmp_path, jobs=1)
    assert len(opened) == 2 and found.faults and found.findings == found.levels[1].findings
