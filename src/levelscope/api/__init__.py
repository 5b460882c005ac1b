"""The public calls. The package exports them lazily."""
