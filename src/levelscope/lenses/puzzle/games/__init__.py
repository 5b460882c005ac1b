"""The built-in games. Each folder has a `game.py` that lists its games in GAMES, and is found without being named."""
