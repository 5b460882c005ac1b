"""Snakebird."""
