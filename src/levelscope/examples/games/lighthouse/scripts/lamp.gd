extends Area2D
## Lighting it ends the level.

@export var oil_needed := 1
@export_file("*.tscn") var next_level := "res://menu.tscn"


func _on_body_entered(_body: Node2D) -> void:
	if Keeper.oil >= oil_needed:
		await get_tree().create_timer(0.5).timeout
		get_tree().change_scene_to_file(next_level)
