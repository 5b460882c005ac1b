"""The nouns that the lenses share."""
