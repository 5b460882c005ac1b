"""The --cluster option."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

import levelscope

_Address = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, as tcp://HOST:8786.")
]


def with_cluster_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add --cluster to a command that has --jobs. The cluster then takes the place of its threads."""

    @functools.wraps(command)
    def run(cluster: str | None, **options: Any) -> None:
        if cluster is None:
            return command(**options)
        with levelscope.cluster(cluster) as executor:
            command(**options | {"jobs": executor})

    added = inspect.Parameter("cluster", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Address)
    parameters = [*inspect.signature(command).parameters.values(), added]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
