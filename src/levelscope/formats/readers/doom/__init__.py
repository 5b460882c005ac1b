"""Doom's WAD files."""
