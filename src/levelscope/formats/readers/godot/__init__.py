"""Godot 4 projects. Scripts are never run, nor read."""
