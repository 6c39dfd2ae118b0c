"""The figures of one evaluation."""

from pydantic import BaseModel

from painter_core.reports.text import lines

TEST_SPLIT = "test split"

Interval = tuple[float, float]
"""Wilson's 95% interval."""


class WorkCountGroup(BaseModel, frozen=True):
    """The scored works whose label has a given number of learned works."""

    learned_works: str
    """Such as "1" or "2–4"."""
    works: int
    accuracy: float
    interval: Interval

    def summary(self) -> str:
        return (
            f"{self.learned_works}: {self.accuracy:.1%} of {self.works:,} "
            f"{format_interval(self.interval)}"
        )


class Evaluation(BaseModel, frozen=True):
    """Every figure counts the works whose label the model lacks, as misses.

    Those stored before 0.8.0 left such works out, and lack the fields that have defaults.
    """

    model: str
    scope: str
    works: int
    excluded: int
    """Works left out because the model learned the same painting, or their labels conflict."""
    other_labels: int
    """How many of the works have a label that the model lacks."""
    accuracy: float
    top5: float
    balanced_accuracy: float
    macro_f1: float
    ece: float
    named: float
    """The share of works whose verdict is `attributed`."""
    named_right: float | None
    """The share of all names given that are right."""
    other_named: float | None = None
    """The share of the `other_labels` works that got a name."""
    known_accuracy: float | None = None
    """On the works whose label the model has."""
    accuracy_interval: Interval | None = None
    named_right_interval: Interval | None = None
    by_work_count: tuple[WorkCountGroup, ...] = ()
    catalog_coverage: float | None = None
    """For a test split: the share of its collections' labelled works whose label the model has."""
    report: str | None = None

    @property
    def counts_every_work(self) -> bool:
        return self.accuracy_interval is not None

    def summary(self) -> str:
        names = f"  It names {self.named:.1%}"
        if self.named_right is not None:
            names += f", {self.named_right:.1%} of them rightly"
            names += f" {format_interval(self.named_right_interval)}".rstrip()
        accuracy = f"{self.accuracy:.1%} {format_interval(self.accuracy_interval)}".rstrip()
        groups = "; ".join(group.summary() for group in self.by_work_count)
        uncovered = 1 - (1 if self.catalog_coverage is None else self.catalog_coverage)
        return lines(
            f"{self.model} on the {self.scope}, {self.works:,} works: top-1 {accuracy}, "
            f"top-5 {self.top5:.1%}, balanced {self.balanced_accuracy:.1%}, "
            f"macro F1 {self.macro_f1:.3f}, calibration error {self.ece:.3f}.",
            f"{names}.",
            self._describe_other_labels(),
            groups and f"  Top-1 by the label's number of learned works: {groups}.",
            f"  Left out: {self.excluded:,} that it learned from, or whose labels conflict."
            if self.excluded
            else None,
            f"  {uncovered:.1%} of the catalog's labelled works have a label that the model lacks. "
            "The test split has none of them, and the model would miss them all."
            if uncovered
            else None,
            self.report and f"Report: {self.report}",
        )

    def _describe_other_labels(self) -> str | None:
        if not self.other_labels:
            return None
        if not self.counts_every_work:
            return f"  These figures leave out {self.other_labels:,} works with other labels."
        return (
            f"  {self.other_labels:,} works have a label that it lacks, and count as misses; "
            f"it wrongly names {self.other_named:.1%} of them."
        )


def format_interval(interval: Interval | None) -> str:
    return f"({interval[0]:.1%}–{interval[1]:.1%})" if interval else ""
