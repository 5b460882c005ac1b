"""The compiled A* search that the built-in games share."""
