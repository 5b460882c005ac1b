"""PuzzleScript: a game's source is read, its rules are expanded into tables, and one kernel runs those."""
