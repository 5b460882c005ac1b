"""Unity projects, read without Unity."""
