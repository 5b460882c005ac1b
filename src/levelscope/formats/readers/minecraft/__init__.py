"""Minecraft's worlds, schematics and blocks."""
