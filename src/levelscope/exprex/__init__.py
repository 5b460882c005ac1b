"""ExpREx: patterns over a play, told as one word a second. It knows signals and rooms, and no game."""
