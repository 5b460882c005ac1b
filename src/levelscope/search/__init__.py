"""Searches over anything that can be scored."""
