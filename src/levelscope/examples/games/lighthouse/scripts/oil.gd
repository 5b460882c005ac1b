extends Area2D


func _on_body_entered(_body: Node2D) -> void:
	Keeper.oil += 1
	queue_free()
