"""Feel: the dungeon game, its personas and emotion models, and dungeons evolved for an experience."""
