"""Solve: shortest solutions of puzzles, and what each edit does to them."""
