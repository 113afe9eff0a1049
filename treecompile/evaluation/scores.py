"""The result of an evaluation."""

from dataclasses import dataclass
from typing import NamedTuple

from treecompile.ir import Label


class CurvePoint(NamedTuple):
    """The accuracy of trees held to at most `leaves` leaves."""

    leaves: int
    accuracy: float


class ClassScore(NamedTuple):
    """A share is None where it has no rows to be a share of."""

    label: Label
    rows: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Scores:
    """Shares run from 0 to 1."""

    # How the rows were kept apart from training, such as "10-fold cross-validation".
    method: str
    classes: tuple[Label, ...]
    # Rows by true class, then by predicted class.
    confusion: tuple[tuple[int, ...], ...]
    # The accuracy of always answering the commonest class of the training rows.
    baseline: float
    # These two describe the tree grown on all the training rows.
    leaves: int
    importance: dict[str, float]
    curve: tuple[CurvePoint, ...] = ()
    # What reading the tables skipped, left out, merged or assumed.
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[index] for index, row in enumerate(self.confusion)) / self.rows

    @property
    def balanced_accuracy(self) -> float:
        recalls = [score.recall for score in self.by_class if score.recall is not None]
        return sum(recalls) / len(recalls)

    @property
    def by_class(self) -> list[ClassScore]:
        predicted = list(map(sum, zip(*self.confusion, strict=True)))
        return [
            ClassScore(label, sum(row), _share(row[k], predicted[k]), _share(row[k], sum(row)))
            for k, (label, row) in enumerate(zip(self.classes, self.confusion, strict=True))
        ]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
