"""The Open step: a reader for each format of level, and what only they share."""
