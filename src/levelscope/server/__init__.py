"""The studio: a local server over the library, and the page in `static/`."""
