"""The studio's command."""

from typing import Annotated

import typer

import levelscope

commands = typer.Typer()


@commands.command()
def studio(
    path: Annotated[str, typer.Argument(help="A folder of levels, or one level to open.")] = ".",
    port: Annotated[int | None, typer.Option(metavar="N", help="[default: 8765, or any free one]")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    game: Annotated[str | None, typer.Option(metavar="FILE.py", help="Your own puzzle game.")] = None,
    gradients: Annotated[str, typer.Option(metavar="ask|on|off", help="Lock puzzle gradients on or off.")] = "ask",
    log: Annotated[bool, typer.Option("--log", help="Keep a local log of the puzzle editor's use.")] = False,
) -> None:
    """Edit, play and measure levels in the browser."""

    def announce(address: str) -> None:
        print(f"The studio is at {address} (Ctrl-C stops it)", flush=True)

    levelscope.studio(path, port=port, browser=browser, game=game, gradients=gradients, log=log, on_ready=announce)
