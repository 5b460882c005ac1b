extends CharacterBody2D

const SPEED := 120.0
const JUMP_SPEED := 300.0

var has_jumped_twice := false


func _ready() -> void:
	Keeper.oil = 0


func _physics_process(delta: float) -> void:
	velocity += get_gravity() * delta
	velocity.x = Input.get_axis("ui_left", "ui_right") * SPEED
	if is_on_floor():
		has_jumped_twice = false
	if Input.is_action_just_pressed("ui_accept") and not has_jumped_twice:
		has_jumped_twice = not is_on_floor()
		velocity.y = -JUMP_SPEED * (0.8 if has_jumped_twice else 1.0)
	move_and_slide()
