"""Makes a command from a feature's call: its options from the call's parameters, and their help from its docstring."""

import dataclasses
import inspect
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any, NamedTuple, get_args, get_origin, is_typeddict

import click
import docstring_parser

import levelscope
from levelscope.cli.terminal import complain, print_json, say
from levelscope.runtime.errors import InputError
from levelscope.runtime.options import POINT, PYTHON_ONLY, Command, Option
from levelscope.runtime.pool import Jobs, end_with_parent, worker_count

CHECK_FAILED = 1


class _Setting(NamedTuple):
    """A parameter of a call, or a member of the class that a parameter takes."""

    name: str
    annotation: Any
    default: Any
    help: str
    is_positional: bool = False
    group: tuple[str, type] | None = None  # The parameter and the class that it is a member of.


class _Spelling(NamedTuple):
    setting: _Setting
    option: Option
    parameter: click.Parameter


def build_command(name: str, summary: str, command: Command) -> click.Command:
    spellings = _spellings(list(_settings_of(command.call)))
    parameters = [spelling.parameter for spelling in spellings]
    if command.on_cluster and any(one.setting.name == "jobs" for one in spellings):
        words = "Run on this Dask scheduler, as tcp://HOST:8786."
        parameters.append(click.Option(["--cluster"], metavar="ADDRESS", help=words))
    if command.to_json:
        parameters.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))

    def run(cluster: str | None = None, as_json: bool = False, **given: Any) -> None:
        arguments = _arguments(spellings, given)
        with ExitStack() as workers:
            if cluster is not None:
                arguments["jobs"] = workers.enter_context(levelscope.cluster(cluster))
            elif command.runs_python(arguments):
                arguments["jobs"] = workers.enter_context(_processes(arguments.get("jobs")))
            result = command.call(**arguments, **command.fixed)
        _show(command, result, as_json)

    described = [one for one in spellings if isinstance(one.parameter, click.Argument)]
    paragraphs = [summary, *(f"{one.parameter.metavar}: {one.option.help or one.setting.help}" for one in described)]
    return click.Command(name, params=parameters, callback=run, help="\n\n".join(paragraphs))


def _show(command: Command, result: Any, as_json: bool) -> None:
    if as_json and command.to_json:
        print_json(command.to_json(result))
    else:
        for line in command.text(result):
            say(line)
        for note in getattr(result, "notes", ()):
            complain("note: " + note)
        if report := getattr(result, "report", None):
            say(f"\nReport: {report.resolve()}")
    if command.fails(result):
        raise click.exceptions.Exit(CHECK_FAILED)


def _settings_of(call: Callable[..., Any]) -> Iterator[_Setting]:
    """The call's own settings come first, then the members of its dataclasses and of its `**options`."""
    helps, members = _helps(call), list[_Setting]()
    for name, parameter in inspect.signature(call).parameters.items():
        kinds = _kinds(parameter.annotation)
        if parameter.kind is parameter.VAR_KEYWORD:
            (table,) = kinds
            # Before Python 3.12, a TypedDict does not know the ones that it extends.
            tables = filter(is_typeddict, vars(sys.modules[table.__module__]).values())
            described = {key: text for one in tables for key, text in _helps(one).items()}
            members += [_Setting(key, kind, None, described[key]) for key, kind in table.__annotations__.items()]
        elif _is_group(parameter):
            members += [
                member._replace(is_positional=False, group=(name, kinds[0])) for member in _settings_of(kinds[0])
            ]
        else:
            is_positional = parameter.kind is not parameter.KEYWORD_ONLY
            yield _Setting(name, parameter.annotation, parameter.default, helps.get(name, ""), is_positional)
    yield from members


def _is_group(parameter: inspect.Parameter) -> bool:
    """A keyword that takes a dataclass, and has no Option of its own, gives an option for each of its fields."""
    is_plain_keyword = parameter.kind is parameter.KEYWORD_ONLY and get_origin(parameter.annotation) is not Annotated
    return is_plain_keyword and dataclasses.is_dataclass(_kinds(parameter.annotation)[0])


def _helps(documented: Any) -> dict[str, str]:
    parsed = docstring_parser.parse(inspect.getdoc(documented) or "", docstring_parser.Style.GOOGLE)
    return {one.arg_name: " ".join((one.description or "").replace("`", "").split()) for one in parsed.params}


def _kinds(annotation: Any) -> tuple[Any, ...]:
    """The types that an annotation allows."""
    plain = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    return get_args(plain) or (plain,)


def _spellings(settings: Sequence[_Setting]) -> list[_Spelling]:
    spellings, taken = list[_Spelling](), set[str]()
    for setting in settings:
        options = [one for one in getattr(setting.annotation, "__metadata__", ()) if isinstance(one, Option)]
        for option in options or [Option()]:
            if option is not PYTHON_ONLY:
                parameter = _parameter(f"{setting.name}_{len(spellings)}", setting, option, taken, len(options) > 1)
                spellings.append(_Spelling(setting, option, parameter))
                taken.update(parameter.opts)
    return spellings


def _parameter(key: str, setting: _Setting, option: Option, taken: set[str], has_others: bool) -> click.Parameter:
    kinds = () if "," in option.metavar or "=" in option.metavar else _kinds(setting.annotation)
    kind = next((kind for kind in (bool, int, float) if kind in kinds), str)
    if setting.is_positional and not option.flags:
        is_needed = setting.default is inspect.Parameter.empty and not has_others
        metavar = (option.metavar or setting.name.upper()) + ("..." if option.many else "")
        count = -1 if option.many else 1
        return click.Argument([key], is_needed, nargs=count, metavar=metavar if is_needed else f"[{metavar}]")
    flags = [flag for flag in option.flags or [f"--{setting.name.replace('_', '-')}"] if flag not in taken]
    words = option.help or setting.help
    if kind is bool:
        flags = [f"{flag}/--no-{flag[2:]}" for flag in flags] if setting.default is True else flags
        return click.Option([*flags, key], is_flag=True, default=None, help=words)
    is_many = option.many or "=" in option.metavar
    if isinstance(setting.default, int | float | str) and setting.default:
        words += f" [default: {setting.default}]"
    return click.Option(
        [*flags, key],
        type=kind,
        metavar=option.metavar or ("NAME" if kind is str else "N"),
        multiple=is_many,
        required=option.required,
        help=f"{words} May be repeated." if is_many else words,
    )


def _arguments(spellings: Sequence[_Spelling], given: dict[str, Any]) -> dict[str, Any]:
    """The call's keywords. What the user left out is left to the call's own default."""
    arguments: dict[str, Any] = {}
    groups: dict[tuple[str, type], dict[str, Any]] = {}
    spelt_as: dict[str, str] = {}
    for setting, option, parameter in spellings:
        value = given[str(parameter.name)]
        if value is None or value == ():
            if setting.default is inspect.Parameter.empty:
                arguments.setdefault(setting.name, ())
            continue
        shown = parameter.opts[0] if isinstance(parameter, click.Option) else str(parameter.metavar).strip("[]")
        if spelt_as.setdefault(setting.name, shown) != shown:
            raise InputError(f"give either {spelt_as[setting.name]} or {shown}, not both")
        (groups.setdefault(setting.group, {}) if setting.group else arguments)[setting.name] = _parsed(
            shown, option, value
        )
    return arguments | {name: kind(**members) for (name, kind), members in groups.items()}


def _parsed(flag: str, option: Option, value: Any) -> Any:
    if "=" in option.metavar:
        pairs = [text.partition("=") for text in value]
        return {name.strip(): _numbers(flag, number, option.metavar)[0] for name, _, number in pairs}
    if "," in option.metavar:
        return (
            [_numbers(flag, text, option.metavar) for text in value]
            if option.many
            else _numbers(flag, value, option.metavar)
        )
    return list(value) if option.many else value


def _numbers(option: str, text: str, form: str) -> list[float]:
    """The numbers of an option that is written like `form`, such as X,Y,Z."""
    try:
        values = [float(part) for part in re.split(r"[,;/\s]+", text.strip("()[] "))]
    except ValueError:
        values = []
    counts = (2, 3) if form == POINT else (form.count(",") + 1,)  # A place on a 2D level is two numbers.
    if len(values) not in counts or not all(map(math.isfinite, values)):
        raise InputError(f"{option} takes {form}, not {text!r}")
    return values


@contextmanager
def _processes(jobs: Jobs) -> Iterator[Jobs]:
    """Workers for a user's own code, which is plain Python that only processes run side by side."""
    if not isinstance(jobs, int | None) or worker_count(jobs) == 1:
        yield jobs
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(worker_count(jobs), get_context("spawn"), end_with_parent)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
