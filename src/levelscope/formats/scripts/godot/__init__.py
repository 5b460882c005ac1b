"""A model of Godot 4: its scene tree, and as much of its classes as the rules of a game tend to use."""
