"""Puzzle files and strings."""
