"""Levelscope measures a game level before anyone plays it."""

import lazy_loader

__version__ = "0.2.0"

# The names in `__init__.pyi` load on first use, so that importing the package, and `levelscope --help`, stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
