"""Quake's .map files."""
