"""Some solution of a full-size level, by a search over whole moves of one box."""
