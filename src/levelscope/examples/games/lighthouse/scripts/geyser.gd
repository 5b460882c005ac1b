extends Area2D


func _on_body_entered(body: CharacterBody2D) -> void:
	body.velocity.y = -520.0
