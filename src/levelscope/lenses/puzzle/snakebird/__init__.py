"""Snakebird: its rules, lower bounds and edits."""
