"""A model of Unity, on which its C# runs."""
