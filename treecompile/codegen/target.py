"""What all languages share. A target spells tests and answers; its template lays out the file."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from treecompile.codegen import literals
from treecompile.codegen.layout import Layout
from treecompile.codegen.lowering import lower
from treecompile.codegen.rendering import environment
from treecompile.codegen.statements import (
    Among,
    Call,
    Compare,
    If,
    Mark,
    Note,
    Program,
    Return,
    Test,
    features_used,
)
from treecompile.codegen.vocabulary import Vocabulary
from treecompile.ir import Kind, Label, Leaf, Match, Tree, TreecompileError
from treecompile.ir.features import iso_text
from treecompile.passes import simplify

_ALGORITHMS = {"id3": "ID3", "c45": "C4.5", "cart": "CART", "auto": "Best found"}


class Options(NamedTuple):
    name: str = "model"
    proba: bool = False
    explain: bool = False
    dialect: str | None = None
    package: str | None = None


Purpose = Literal["label", "proba", "explain"]


class Door:
    """One public function of the generated file, and the private ones that it is cut into."""

    def __init__(self, purpose: Purpose, program: Program) -> None:
        self.purpose = purpose
        self.program = program
        self.tests = [s.test for part in program for s in part if isinstance(s, If)]
        self.notes = [s for part in program for s in part if isinstance(s, Note)]
        self.used = features_used(program)

    @cached_property
    def asks_missing(self) -> set[int]:
        """The features that some test must tell from a missing value in so many words."""
        asked = {test.feature for test in self.tests if test.missing}
        return asked | {note.node.feature for note in self.notes if note.may_be_missing}

    @cached_property
    def exposed(self) -> Counter[int]:
        """For each feature, how many of its comparisons a missing value must fail."""
        return Counter(
            t.feature for t in self.tests if isinstance(t, Compare) and t.missing is False
        )


# What a template prints: if, elif, else, end, return or do; an indent; code; and a comment.
Line = tuple[str, str, str, str]


class Target(ABC):
    """A language. Features are given by their position in the schema."""

    template: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    layout: ClassVar[Layout]
    # The options that it takes, besides a name and probabilities.
    extras: ClassVar[tuple[str, ...]] = ()
    # About how many tests and answers one function may hold.
    part_size: ClassVar[float] = math.inf
    both: ClassVar[str] = "&&"
    either: ClassVar[str] = "||"

    def __init__(self, tree: Tree, options: Options) -> None:
        self.tree = tree
        self.options = options
        self.vocabularies = [Vocabulary(feature) for feature in tree.schema]
        # The long lists of values that the tests refer to by name.
        self.named_sets: dict[tuple[int, tuple[str, ...]], str] = {}
        # The helper functions that the tests call.
        self.helpers: set[str] = set()

    def render(self, **context: object) -> str:
        # Spelling the functions comes first, because it collects the named sets.
        doors = [(door, self.functions(door)) for door in self.doors]
        template = environment().get_template(self.template)
        return template.render(
            code=self, tree=self.tree, options=self.options, doors=doors, **context
        )

    @cached_property
    def doors(self) -> list[Door]:
        tree, size = self.tree, self.part_size
        doors = [Door("label", lower(simplify(tree), part_size=size))]
        if self.options.proba:
            smaller = size / max(2, len(tree.classes) / 2)
            doors.append(Door("proba", lower(simplify(tree, proba=True), part_size=smaller)))
        if self.options.explain:
            # An explanation follows the saved tree, so no test may be dropped.
            doors.append(Door("explain", lower(tree, part_size=size / 4, notes=True)))
        return doors

    @cached_property
    def tested(self) -> list[int]:
        return sorted({feature for door in self.doors for feature in door.used[0]})

    @cached_property
    def listed(self) -> list[list[str]]:
        """For each feature, the values that the file names."""
        tested: list[set[str]] = [set() for _ in self.tree.schema]
        for door in self.doors:
            for test in door.tests:
                if isinstance(test, Among):
                    tested[test.feature].update(test.values)
            for note in door.notes:
                if isinstance(note.node, Match):
                    tested[note.node.feature].update(note.node.groups[note.branch])
        return [
            v.worth_listing(values) for v, values in zip(self.vocabularies, tested, strict=True)
        ]

    @cached_property
    def header(self) -> tuple[str, str]:
        return header(self.tree)

    @cached_property
    def labels(self) -> list[str]:
        return [self.label(label) for label in self.tree.classes]

    def functions(self, door: Door) -> list[list[Line]]:
        return [list(self.lines(door, part)) for part in range(len(door.program))]

    def lines(self, door: Door, part: int) -> Iterator[Line]:
        for statement in door.program[part]:
            depth = 1 + statement.depth
            comment = ""
            kind: str = "return"
            if isinstance(statement, Return):
                text = self.answer(door, statement.leaf, depth)
                comment = _support(statement.leaf) if door.purpose == "label" else ""
            elif isinstance(statement, If):
                kind, text = statement.kind, self.condition(door, statement.test, depth)
            elif isinstance(statement, Mark):
                kind, text = statement.kind, ""
            elif isinstance(statement, Call):
                text = self.call(door, statement.part, depth)
            else:
                kind, text = "do", self.note(door, statement, depth)
            if "\n" in text:
                text = self.layout.indented(text, depth)
            yield kind, self.layout.step * depth, text, comment

    def condition(self, door: Door, test: Test, depth: int) -> str:
        if isinstance(test, Among):
            if self.tree.schema[test.feature].kind.ordered:
                return self.presence(test.feature, present=test.negated)
            return self.among(test, depth)
        comparison = self.compare(test.feature, *self.sign_and_cut(test))
        if test.missing:
            return f"{self.presence(test.feature, present=False)} {self.either} {comparison}"
        guard = None if test.missing is None else self.guard(door, test)
        return f"{guard} {self.both} {comparison}" if guard else comparison

    def sign_and_cut(self, test: Compare) -> tuple[str, str]:
        kind = self.tree.schema[test.feature].kind
        if kind is Kind.NUMBER:
            return ">" if test.above else "<=", self.number(test.cut)
        # Against the first moment of the upper side, so that a time suffix changes nothing.
        return ">=" if test.above else "<", self.string(iso_text(kind, test.cut + 1))

    def spellings(self, test: Among) -> list[str]:
        vocabulary = self.vocabularies[test.feature]
        return vocabulary.spellings(test.values) + (vocabulary.blanks if test.missing else [])

    def set_name(self, feature: int, items: Sequence[str]) -> str:
        key = (feature, tuple(items))
        if key not in self.named_sets:
            self.named_sets[key] = self.name_a_set(feature, len(self.named_sets) + 1)
        return self.named_sets[key]

    def answer(self, door: Door, leaf: Leaf, depth: int) -> str:
        if door.purpose == "proba":
            return self.shares([repr(share) for share in self.tree.probabilities(leaf)], depth)
        return self.labels[leaf.winner]

    def label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.truth(label)
        return self.string(label) if isinstance(label, str) else repr(label)

    def truth(self, value: bool) -> str:
        return literals.label_text(value)

    def label_bits(self) -> int:
        """The size of a signed integer that holds every label."""
        sizes = (max(c, ~c).bit_length() + 1 for c in self.tree.classes if isinstance(c, int))
        if (bits := max(sizes, default=0)) > 64:
            raise TreecompileError(
                "A label does not fit in a 64-bit integer. Read the labels as text with --categorical."
            )
        return bits

    def bad_name(self, language: str, wanted: str) -> TreecompileError:
        return TreecompileError(
            f"{self.options.name!r} cannot be a name in {language}. Give --name {wanted}."
        )

    def strings(self, texts: Iterable[str]) -> list[str]:
        return list(map(self.string, texts))

    def sentinels(self, feature: int) -> list[str]:
        values = self.vocabularies[feature].sentinels
        return [self.string(v) if isinstance(v, str) else self.number(v) for v in values]

    def number(self, value: float) -> str:
        return literals.number(value)

    @abstractmethod
    def string(self, text: str) -> str: ...

    @abstractmethod
    def compare(self, feature: int, sign: str, cut: str) -> str:
        """A comparison of a number or date with a literal."""

    @abstractmethod
    def guard(self, door: Door, test: Compare) -> str | None:
        """What must hold first, if a missing value could pass the comparison or break it."""

    @abstractmethod
    def presence(self, feature: int, *, present: bool) -> str:
        """That a number or date is present, or that it is missing."""

    @abstractmethod
    def among(self, test: Among, depth: int) -> str:
        """A test of text or of a truth value."""

    def shares(self, probabilities: list[str], depth: int) -> str:
        raise NotImplementedError

    def name_a_set(self, feature: int, number: int) -> str:
        raise NotImplementedError

    def call(self, door: Door, part: int, depth: int) -> str:
        raise NotImplementedError

    def note(self, door: Door, note: Note, depth: int) -> str:
        raise NotImplementedError


def header(tree: Tree) -> tuple[str, str]:
    """The two sentences that open a generated file."""
    subject = "a label" if tree.label is None else f"`{literals.remark(tree.label)}`"
    rows = sum(sum(node.counts) for node in tree.nodes if isinstance(node, Leaf))
    origin, leaves = tree.origin, tree.leaf_count
    method = _ALGORITHMS.get(origin.algorithm, origin.algorithm) if origin else "Trained"
    facts = f"{leaves:,} {'leaf' if leaves == 1 else 'leaves'}, depth {tree.depth:,}"
    if origin and origin.accuracy is not None:
        where = "on held-out rows" if origin.held_out else "in cross-validation"
        # Only a perfect score may read as 100%.
        facts += (
            f", {min(origin.accuracy, 1 if origin.accuracy == 1 else 0.99):.0%} accurate {where}"
        )
    return (
        f"Predicts {subject}. Generated by treecompile: regenerate it, do not edit it.",
        f"{literals.remark(method)} on {_rows(rows)}: {facts}.",
    )


def _support(leaf: Leaf) -> str:
    return f"{leaf.counts[leaf.winner]:,} of {_rows(sum(leaf.counts))}"


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
