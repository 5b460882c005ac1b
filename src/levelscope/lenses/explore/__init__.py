"""Explore: curious agents that show whether a level invites exploring."""
