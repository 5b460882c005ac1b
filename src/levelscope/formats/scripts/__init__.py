"""A closed interpreter for games' scripts, and the trials that learn a game's rules by running them."""
