"""Small Godot games, written from a few words. Their floor is at y = 0, and the player starts at x = 20."""

from textwrap import dedent

PLAYER = """
extends CharacterBody2D
var keys := 0
var jumps := 0
func _physics_process(delta):
    velocity.y += 1000 * delta
    velocity.x = Input.get_axis("left", "right") * 120
    if is_on_floor():
        jumps = 0
    if Input.is_action_just_pressed("jump") and is_on_floor():
        velocity.y = -300
    MORE
    move_and_slide()
"""
WINS = 'get_tree().change_scene_to_file("res://level_2.tscn")'
DIES = "get_tree().reload_current_scene()"


def player(*more):
    return PLAYER.replace("MORE", "\n    ".join(more))


def area(name, box, does, more=""):
    """`does` runs when the player enters it."""
    script = f"extends Area2D\n{more}\nfunc _entered(body):\n    " + does.replace("\n", "\n    ")
    return name, "Area2D", box, script


def solid(name, box, script=None, kind="StaticBody2D"):
    return name, kind, box, script


def floor(left, right, top=0):
    return solid(f"Floor{left}", (left, top, right, 40))


def game(folder, *things, player_script=None, language="gd", name="level_1", settings=""):
    """Each box is left, top, right and bottom."""
    folder.mkdir(exist_ok=True)
    inputs = "".join(f"{action}={{}}\n" for action in ("left", "right", "up", "down", "jump", "dash", "use"))
    (folder / "project.godot").write_text(f"config_version=5\n{settings}\n[input]\n{inputs}")
    own = "Player", "CharacterBody2D", (15, -16, 25, 0), player_script or player()
    resources, nodes, signals = [], ['[node name="Level" type="Node2D"]'], []
    for number, (title, kind, (left, top, right, bottom), script) in enumerate((own, *things)):
        x, y = (left + right) / 2, (top + bottom) / 2
        resources.append(
            f'[sub_resource type="RectangleShape2D" id="{number}"]\nsize = Vector2({right - left}, {bottom - top})'
        )
        nodes.append(f'[node name="{title}" type="{kind}" parent="."]\nposition = Vector2({x}, {y})')
        if script:
            file = f"{title.rstrip('0123456789')}.{language if title == 'Player' else 'gd'}"
            (folder / file).write_text(dedent(script))
            resources.insert(0, f'[ext_resource type="Script" path="res://{file}" id="{number}"]')
            nodes[-1] += f'\nscript = ExtResource("{number}")'
        nodes.append(f'[node name="Shape" type="CollisionShape2D" parent="{title}"]\nshape = SubResource("{number}")')
        if kind == "Area2D":
            signals.append(f'[connection signal="body_entered" from="{title}" to="{title}" method="_entered"]')
    (folder / f"{name}.tscn").write_text("\n\n".join(["[gd_scene format=3]", *resources, *nodes, *signals]) + "\n")
    return folder / f"{name}.tscn"
