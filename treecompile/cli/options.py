"""The options that several commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any, Literal, cast

from typer import Argument, Option

from treecompile.ir import TreecompileError
from treecompile.keywords import TrainingKeywords
from treecompile.training.settings import Algorithm, ClassWeight, Prune

Source = Annotated[
    str,
    Argument(metavar="SOURCE", help="A table to train on, or a saved model; - is standard input."),
]
Model = Annotated[str, Argument(metavar="MODEL", help="A model that train or --model saved.")]
Label = Annotated[
    str | None,
    Option("--label", "-l", metavar="COLUMN", help="What to predict.  [default: the last column]"),
]
Language = Annotated[
    Literal["python", "c", "javascript", "java", "sql"] | None,
    Option(help="The language, where the file's extension does not say."),
]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use.  [default: all cores]")]


def _columns(text: str) -> Any:
    return Option(metavar="A,B", help=text)


@dataclass(frozen=True)
class Flags:
    """A group of options. A command takes the whole group as one parameter."""

    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def keywords(self) -> Any:
        return self.given()


@dataclass(frozen=True)
class FileFlags(Flags):
    names: Annotated[list[str] | None, _columns("Names for a table without a header.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds the names.")
    ] = None
    missing: Annotated[list[str] | None, _columns("More cells that mean missing.")] = None
    separator: Annotated[str | None, Option(metavar="CHAR", help="Such as ';' or tab.")] = None
    decimal: Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, . or ,")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as cp1252 or gbk.  [default: UTF-8]")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    date_format: Annotated[str | None, Option(metavar="FORMAT", help="Such as %d/%m/%Y.")] = None

    def keywords(self) -> Any:
        return {
            name: split_commas(value) if isinstance(value, list) else value
            for name, value in self.given().items()
        }


@dataclass(frozen=True)
class TrainingFlags(FileFlags):
    features: Annotated[list[str] | None, _columns("Use only these columns, in this order.")] = None
    ignore: Annotated[list[str] | None, _columns("Leave these columns out.")] = None
    categorical: Annotated[list[str] | None, _columns("Read these columns as text.")] = None
    numeric: Annotated[list[str] | None, _columns("Read these columns as numbers.")] = None
    algorithm: Annotated[
        Algorithm | None, Option(help="auto grows the most accurate small tree.  [default: id3]")
    ] = None
    prune: Annotated[
        Prune | None, Option(help="none fits every row that can be told apart.  [default: auto]")
    ] = None
    max_depth: Annotated[int | None, Option(metavar="N", help="The most tests on a path.")] = None
    max_leaves: Annotated[
        int | None, Option(metavar="N", help="The best tree of at most N leaves.")
    ] = None
    min_leaf: Annotated[int | None, Option(metavar="N", help="The fewest rows in a leaf.")] = None
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="balanced|LABEL=WEIGHT", help="Make some classes count for more."),
    ] = None
    threads: Threads = None
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS|local", help="Train on Dask, on files such as 'parts/*.parquet'."),
    ] = None

    def keywords(self) -> TrainingKeywords:
        keywords = super().keywords()
        if self.class_weight:
            keywords["class_weight"] = _class_weight(keywords["class_weight"])
        return cast(TrainingKeywords, keywords)


def split_commas(options: list[str]) -> list[str]:
    """The items of a repeatable option. As in CSV, double quotes protect a comma."""
    import csv

    # A name may hold a line break. No argument can hold the escape character.
    lines = [text.replace("\r", "\0\r").replace("\n", "\0\n") for text in options]
    read = functools.partial(csv.reader, skipinitialspace=True, escapechar="\0")
    return [item for line in lines for item in next(read([line]))]


def _class_weight(items: list[str]) -> ClassWeight:
    if [item.lower() for item in items] == ["balanced"]:
        return "balanced"
    weights = {}
    for item in items:
        try:
            label, weight = item.rsplit("=", 1)
            weights[label] = float(weight)
        except ValueError:
            raise TreecompileError(
                f"--class-weight is `balanced` or LABEL=WEIGHT, such as yes=3, not {item!r}."
            ) from None
    return weights


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of a command's `flags` parameter as an option of its own."""
    signature = inspect.signature(command)
    own = dict(signature.parameters)
    group = own.pop("flags").annotation
    assert is_dataclass(group) and isinstance(group, type)
    shared = inspect.signature(group).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        flags = group(**{name: given.pop(name) for name in shared})
        command(flags=flags, **given)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *shared.values())]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
