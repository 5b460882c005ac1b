"""Makes new levels for any game, by changing its author's own levels step by step."""
