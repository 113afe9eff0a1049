"""The saved form of a tree: flat JSON with one line for each feature and node."""

from typing import TypeVar

import msgspec

from treecompile.ir.errors import TreecompileError
from treecompile.ir.tree import Tree

FORMAT = "treecompile"
VERSION = 1
MOST_BYTES = 1_000_000_000

AnyTree = TypeVar("AnyTree", bound=Tree)


def to_json(tree: Tree) -> bytes:
    fields = {"format": FORMAT, "version": VERSION, **msgspec.structs.asdict(tree)}
    for name in ("schema", "nodes"):
        lines = b",".join(b"\n    " + msgspec.json.encode(item) for item in fields.pop(name))
        fields[name] = msgspec.Raw(b"[%b\n  ]" % lines)
    body = (b'  "%b": %b' % (name.encode(), msgspec.json.encode(fields[name])) for name in fields)
    content = b"{\n%b\n}\n" % b",\n".join(body)
    if len(content) > MOST_BYTES:
        raise TreecompileError("The model is over the limit of 1 GB. Train it with --max-leaves.")
    return content


def from_json(content: bytes, source: str, cls: type[AnyTree]) -> AnyTree:
    """Reads a saved tree. `source` names it in errors."""
    try:
        fields = msgspec.json.decode(content.decode("utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TreecompileError(
            f"{source} is damaged or is not a model: {error}. Make one with `treecompile train`."
        ) from error
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise TreecompileError(f"{source} is not a model. Make one with `treecompile train`.")
    version = fields.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise TreecompileError(
            f"{source} is in model format {version}, newer than this release reads ({VERSION}). "
            "Upgrade treecompile."
        )
    try:
        if version != VERSION:
            raise TreecompileError("its format version is missing or unknown")
        return msgspec.convert(fields, cls)
    except (msgspec.ValidationError, TreecompileError) as error:
        raise TreecompileError(
            f"{source} is damaged: {error}. Restore it, or train the model again."
        ) from error
