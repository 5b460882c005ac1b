"""Orthogonal Tiled maps."""
