"""Sokoban, with every step of the player counted."""
