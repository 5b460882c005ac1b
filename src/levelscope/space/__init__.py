"""Standing, walking and seeing in a Level."""
