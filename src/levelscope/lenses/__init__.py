"""The four ways to measure a level. They do not import one another."""
