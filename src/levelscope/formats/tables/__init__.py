"""Plays, ratings and other data, as people and other programs save them."""
