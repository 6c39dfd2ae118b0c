"""The result for one image."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from painter_core.open_set.recognition import CatalogWork
from painter_core.open_set.scorer import CANDIDATE_COUNT
from painter_core.open_set.verdicts import Candidate, ImageScores, Verdict, VerdictResult

_CANDIDATE_COLUMNS = tuple(
    f"{name}_{rank}"
    for rank in range(1, CANDIDATE_COUNT + 1)
    for name in ("candidate", "probability")
)
DECISION_COLUMNS = (
    *("verdict", "artist", "shortlist"),
    *_CANDIDATE_COLUMNS,
    *("probability_other", "reason"),
)
"""The columns that depend on the whole run."""
COLUMNS = (
    *("path", "verdict", "artist", "shortlist"),
    *_CANDIDATE_COLUMNS,
    *("copy_of", "nearest", "remoteness", "error", "sha256"),
)
APPENDED_COLUMNS = ("probability_other", "reason", "catalog_artist")
"""They follow `model` in the result files, so that no older column moves."""


@dataclass(frozen=True)
class Attribution:
    path: str = ""
    sha256: str | None = None
    verdict: Verdict = "unreadable"
    reason: str | None = None
    """Why the image has this verdict. None until the run's verdicts are decided."""
    candidates: tuple[Candidate, ...] = ()
    """The likeliest labels, best first, each with the probability that it is right."""
    probability_other: float | None = None
    """That the artist is none of the model's. None for model formats 1 to 7."""
    shortlist: tuple[str, ...] = ()
    """If the verdict is `uncertain`, the likely candidates, should the artist be a known one."""
    neighbours: tuple[CatalogWork, ...] = ()
    """The nearest catalog works, and the first candidate's nearest if it is not among them."""
    copy_of: CatalogWork | None = None
    """The catalog work that shows the same painting."""
    error: str | None = None
    scores: ImageScores | None = field(default=None, repr=False)

    @property
    def artist(self) -> str | None:
        """The painter, only when the verdict is `attributed`."""
        return self.candidates[0].name if self.verdict == "attributed" else None

    @property
    def remoteness(self) -> float | None:
        """The OOD score: from 0, like a learned work, to 1, unlike any of them."""
        return self.scores.ood_score if self.scores else None

    @property
    def catalog_artist(self) -> str | None:
        """The label that the catalog gives this painting."""
        return self.scores.catalog_artist if self.scores else None

    def apply_decision(self, decision: VerdictResult) -> Self:
        return replace(self, **decision._asdict())

    def as_row(self) -> dict[str, Any]:
        """The columns of `attributions.csv`."""
        row = {column: getattr(self, column, None) for column in (*COLUMNS, *APPENDED_COLUMNS)}
        for rank, candidate in enumerate(self.candidates, 1):
            row[f"candidate_{rank}"], row[f"probability_{rank}"] = candidate
        return row | {
            "shortlist": "; ".join(self.shortlist) or None,
            "copy_of": str(self.copy_of) if self.copy_of else None,
            "nearest": str(self.neighbours[0]) if self.neighbours else None,
        }
