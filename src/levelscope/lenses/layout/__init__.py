"""Layout: what sees what in a level, and how its ways branch and join."""
