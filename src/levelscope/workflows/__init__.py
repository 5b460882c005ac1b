"""Jobs that join lenses, or many levels."""
