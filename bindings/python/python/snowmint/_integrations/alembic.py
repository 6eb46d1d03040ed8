"""Has a migration that Alembic generates import the module of SnowflakeType, if it uses that type."""

from typing import Any

from alembic.autogenerate import comparators

from ..sqlalchemy import SnowflakeType


@comparators.dispatch_for("schema")
def add_render_item(context: Any, *_: Any) -> None:
    """A comparator is how a library gets at the options of env.py. The project's own render_item still goes first."""
    projects = context.opts.get("render_item")

    def render_item(kind: str, item: Any, context: Any) -> Any:
        rendered = projects(kind, item, context) if projects else False
        if rendered is False and type(item) is SnowflakeType:
            context.imports.add("import snowmint.sqlalchemy")
        return rendered

    context.opts["render_item"] = render_item
