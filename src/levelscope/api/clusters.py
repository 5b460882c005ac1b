"""Connecting to a Dask cluster."""

from concurrent.futures import Executor
from importlib.util import find_spec

from levelscope.runtime.errors import InputError


def cluster(address: str) -> Executor:
    """An executor on the Dask scheduler at `address`, to pass as `jobs`. Use it in a `with` block."""
    if find_spec("distributed") is None:
        raise InputError('a cluster needs Dask; in Levelscope\'s folder, run: pip install ".[cluster]"')
    from levelscope.runtime.cluster import DaskExecutor

    return DaskExecutor.at(address)
