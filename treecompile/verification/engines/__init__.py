"""The SQL engines. Each selects expressions from rows that it holds for that one query."""

from collections.abc import Callable

from treecompile.verification.engines.embedded import DuckDb, Spark, Sqlite
from treecompile.verification.engines.postgres import Postgres
from treecompile.verification.engines.table import Column, Engine, Table

__all__ = ["ENGINES", "Column", "Table"]

ENGINES: dict[str, Callable[[], Engine]] = {
    "sqlite": Sqlite,
    "postgres": Postgres,
    "duckdb": DuckDb,
    "spark": Spark,
}
