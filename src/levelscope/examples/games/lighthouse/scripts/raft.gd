extends AnimatableBody2D

@export var travel := Vector2(200, 0)


func _ready() -> void:
	var tween := create_tween().set_loops()
	tween.tween_property(self, "position", position + travel, 3.0)
	tween.tween_property(self, "position", position, 3.0)
