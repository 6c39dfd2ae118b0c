"""From an image's scores and its run's known share to a verdict, with the reason."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from painter_core.open_set.known_share import KnownShareEstimator, compute_known_probabilities
from painter_core.open_set.reference_index import DRIFT_WARNING, drift_of
from painter_core.open_set.thresholds import NameThresholds

Verdict = Literal["attributed", "uncertain", "unknown", "unreadable"]

Override = Literal[
    "blank",
    "out_of_distribution",
    "zero_shot_only",
    "catalog_agrees",
    "catalog_disagrees",
    "catalog_outside_model",
    "catalog_qualified",
]
"""What is known about an image besides its scores. Only `catalog_agrees` allows a name."""

_OVERRIDE_REASONS: dict[Override, str] = {
    "blank": "The image is blank, or too small to show anything.",
    "out_of_distribution": "The image is unlike every work that the model learned.",
    "zero_shot_only": "The picture suggests {first}, but is unlike that {target}'s catalog works.",
    "catalog_agrees": "It is the same painting as a catalog work listed under {catalog}.",
    "catalog_disagrees": "It is the same painting as a catalog work listed under {catalog}, "
    "so it gets no other name.",
    "catalog_outside_model": "It is the same painting as a catalog work listed under {catalog}, "
    "a name that the model has not learned.",
    "catalog_qualified": "It is the same painting as a catalog work listed as {catalog}, "
    "so it gets no other name.",
}
_VERDICT_REASONS: dict[Verdict, str] = {
    "attributed": "It matches {first} well enough, against every other {target}, to give the name.",
    "uncertain": "{first} is the best match, but another of the model's {target}s is possible.",
    "unknown": "Its {target} is probably none of those that the model has learned.",
}
_OTHER_POSSIBLE = "{first} is the best match, but its {target} may be one outside the model."
_DRIFT_REASON = (
    "This model predates the check for unknown {target}s, and these images are too unlike its "
    "catalog for a name. Train again to get names."
)
_CERTAIN_SHARES: dict[Override | None, int] = {
    "blank": 0,
    "out_of_distribution": 0,
    "catalog_agrees": 1,
    "catalog_disagrees": 1,
    "catalog_outside_model": 0,
}
"""The overrides that settle whether the artist is known, and so replace the run's share."""
_IN_CATALOG = {"catalog_agrees", "catalog_disagrees", "catalog_outside_model", "catalog_qualified"}


class Candidate(NamedTuple):
    name: str
    probability: float


class ImageScores(NamedTuple):
    """All that a verdict needs of one image. It does not depend on the rest of the run.

    The fields are stored, in this order, in the column `attributions.scores`.
    """

    names: Sequence[str]
    probabilities: Sequence[float]
    """Of `names`, best first, given that the artist is one of the model's."""
    shortlist_length: int
    ood_score: float
    neighborhood: int
    """A hash of the nearest learned works, which images of one painting tend to share."""
    log_ratio: float | None
    """Of a known against an unknown artist. None for model formats 1 to 7."""
    legacy_verdict: Verdict | None = None
    """From the stored thresholds of model formats 1 to 7."""
    override: Override | None = None
    catalog_artist: str | None = None


class RunStatistics(NamedTuple):
    known_share: float | None
    """None for model formats 1 to 7."""
    drift: float | None


class VerdictResult(NamedTuple):
    verdict: Verdict
    reason: str
    candidates: tuple[Candidate, ...]
    probability_other: float | None
    shortlist: tuple[str, ...]


class VerdictPolicy(NamedTuple):
    """`estimator` and `thresholds` are None for model formats 1 to 7."""

    target: str
    estimator: KnownShareEstimator | None = None
    thresholds: NameThresholds | None = None

    def summarize_run(
        self, images: Sequence[ImageScores], known_share: float | None = None
    ) -> RunStatistics:
        """Estimate the known share, unless it is given, from the images not in the catalog."""
        drift = drift_of(float(np.mean([i.ood_score for i in images]))) if images else None
        if self.estimator is None:
            return RunStatistics(None, drift)
        if known_share is not None:
            return RunStatistics(known_share, drift)
        new_images = [image for image in images if image.override not in _IN_CATALOG]
        if images and not new_images:
            shares = [_CERTAIN_SHARES.get(image.override, 0) for image in images]
            return RunStatistics(round(float(np.mean(shares)), 4), drift)
        log_ratios = [-np.inf if i.override in _CERTAIN_SHARES else i.log_ratio for i in new_images]
        groups = np.array([image.neighborhood for image in new_images], np.intp)
        return RunStatistics(self.estimator.estimate(np.array(log_ratios, float), groups), drift)

    def decide(self, image: ImageScores, run: RunStatistics) -> VerdictResult:
        known: float | None = None
        if self.thresholds and run.known_share is not None and image.log_ratio is not None:
            share = _CERTAIN_SHARES.get(image.override, run.known_share)
            known = float(compute_known_probabilities(image.log_ratio, share))
            first = known * image.probabilities[0]
            verdict: Verdict = "unknown" if known < 0.5 else "uncertain"
            if self.thresholds.allows_name(first, image.log_ratio, share):
                verdict = "attributed"
            is_other_likelier = verdict == "uncertain" and 1 - known > known - first
            reason = _OTHER_POSSIBLE if is_other_likelier else _VERDICT_REASONS[verdict]
        else:
            is_unknown = _CERTAIN_SHARES.get(image.override) == 0
            verdict = "unknown" if is_unknown else image.legacy_verdict or "unknown"
            reason = _VERDICT_REASONS[verdict]
            if verdict == "attributed" and (run.drift or 0) >= DRIFT_WARNING:
                verdict, reason = "uncertain", _DRIFT_REASON
        if image.override and (image.override != "zero_shot_only" or verdict == "attributed"):
            reason = _OVERRIDE_REASONS[image.override]
            if verdict == "attributed" and image.override != "catalog_agrees":
                verdict = "uncertain"
        scale = 1 if known is None else known
        has_shortlist = verdict == "uncertain" and image.override != "catalog_disagrees"
        return VerdictResult(
            verdict,
            reason.format(first=image.names[0], target=self.target, catalog=image.catalog_artist),
            tuple(
                Candidate(name, round(scale * probability, 6))
                for name, probability in zip(image.names, image.probabilities, strict=True)
            ),
            None if known is None else round(1 - known, 6),
            tuple(image.names[: image.shortlist_length]) if has_shortlist else (),
        )
