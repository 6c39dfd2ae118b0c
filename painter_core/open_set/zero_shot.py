"""Zero-shot scores: how well each artist's name matches an image in CLIP's joint space.

See Radford et al. (2021). The softmax includes rival names, which are artists outside the model,
so that a label gets a high probability only if no other known name matches the image better.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy

from painter_core.catalog.names import parse_name
from painter_core.classifiers.calibration import log_softmax
from painter_core.classifiers.contract import Examples, Indices, Matrix, arrays_of
from painter_core.classifiers.geometry import in_blocks, lengths

PROMPT_TEMPLATES = {
    # The first suits the old masters that museums' collections are mostly made of.
    "artist": ("a religious painting by {}", "a museum painting attributed to {}", "{}"),
    "style": ("a painting in the style of {}", "{} painting", "{} art"),
    "genre": ("{} painting", "a painting of the genre {}", "{} art"),
}

_LOGIT_SCALE = 100  # the inverse of the temperature at which CLIP is trained
_UNWHITENED_WEIGHT = 0.3  # of the plain logits in the open-set softmax
_STORED_LABELS_PER_WORK = 8
_MIN_WORK_COUNT = 5  # in the covariance, smaller classes are weighted as if they had this many


class TextEmbeddings(NamedTuple):
    """Means over the prompt templates. With several CLIPs, their columns are concatenated."""

    labels: Matrix
    """(n_labels, width)"""
    rivals: Matrix
    """(n_rivals, width)"""
    widths: tuple[int, ...]
    """Each CLIP's share of `width`."""


class ZeroShotScores(NamedTuple):
    """Each is (n_images, n_labels). Labels that are not available have probability 0."""

    logits: Matrix
    whitened_logits: Matrix
    probabilities: Matrix
    """The softmax of `logits` over the labels."""
    open_probabilities: Matrix
    """The labels' part of a softmax over the labels and the rival names."""


@dataclass(frozen=True)
class ZeroShotScorer:
    """The fields are the keys of `zero-shot.safetensors` in model format 8."""

    label_embeddings: Matrix
    rival_embeddings: Matrix
    widths: Indices
    mean: Matrix
    whitening: Matrix
    """(width, width). It shrinks the directions in which the catalog's images vary most."""
    work_labels: Indices
    work_probabilities: Matrix
    """(n_learned_works, 8): each work's most probable labels, and their probabilities."""

    @classmethod
    def fit(cls, texts: TextEmbeddings, examples: Examples, work_count: int) -> Self:
        """The first `work_count` rows of `examples` are the learned works."""
        widths, labels = np.array(texts.widths), examples.labels[:work_count]
        weights = 1 / np.maximum(np.bincount(labels), _MIN_WORK_COUNT)[labels]
        weights /= weights.sum()
        mean, moment = np.zeros(widths.sum()), np.zeros((widths.sum(), widths.sum()))
        top_labels, top_probabilities = [], []
        for rows in in_blocks(np.arange(work_count)):
            directions = _extract_directions(examples.embeddings[rows], widths)
            mean += weights[rows] @ directions
            moment += directions.T * weights[rows] @ directions
            probabilities = np.exp(log_softmax(_LOGIT_SCALE * directions @ texts.labels.T))
            top = np.argsort(-probabilities, axis=1)[:, :_STORED_LABELS_PER_WORK].copy()
            top_labels.append(top)
            top_probabilities.append(np.take_along_axis(probabilities, top, 1))
        variances, axes = np.linalg.eigh(moment - np.outer(mean, mean))
        whitening = axes / np.sqrt(1 + variances.clip(0) / (variances.mean() + 1e-12)) @ axes.T
        return cls(
            texts.labels.astype(np.float16),
            texts.rivals.astype(np.float16),
            widths,
            mean,
            whitening.astype(np.float32),
            np.concatenate(top_labels).astype(np.int32),
            np.concatenate(top_probabilities).astype(np.float16),
        )

    def score(self, embeddings: Matrix, is_available: np.ndarray) -> ZeroShotScores:
        """`is_available` is (n_images, n_labels), and False for a label that is left out."""
        label_count = len(self.label_embeddings)
        directions = _LOGIT_SCALE * _extract_directions(embeddings, self.widths)
        whitened = (directions - _LOGIT_SCALE * self.mean) @ self._whitening
        logits = directions @ self._names[:label_count].T
        open_logits = (whitened + _UNWHITENED_WEIGHT * directions) @ self._names.T
        whitened_logits = open_logits[:, :label_count] - _UNWHITENED_WEIGHT * logits
        open_logits[:, :label_count][~is_available] = -np.inf
        return ZeroShotScores(
            logits,
            whitened_logits,
            np.exp(log_softmax(np.where(is_available, logits, -np.inf))),
            np.exp(log_softmax(open_logits)[:, :label_count]),
        )

    def average_neighbor_probabilities(self, neighbors: Indices) -> Matrix:
        """Return the mean zero-shot probabilities of `neighbors`, (n_images, k) learned works."""
        total = np.zeros((len(neighbors), len(self.label_embeddings)))
        rows = np.arange(len(neighbors))[:, None]
        for works in neighbors.T:
            total[rows, self.work_labels[works]] += self.work_probabilities[works]
        return np.asarray(total / neighbors.shape[1])

    @cached_property
    def _names(self) -> Matrix:
        return np.concatenate([self.label_embeddings, self.rival_embeddings]).astype(np.float64)

    @cached_property
    def _whitening(self) -> Matrix:
        return self.whitening.astype(np.float64)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(arrays_of(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))


def select_rival_names(labels: Sequence[str]) -> list[str]:
    """Return the listed artists who are not among `labels`."""
    keys = {parse_name(label).key for label in labels}
    return [name for name in _read_artist_names() if parse_name(name).key not in keys]


@cache
def _read_artist_names() -> list[str]:
    text = files("painter_core.open_set").joinpath("artist_names.txt").read_text("utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _extract_directions(embeddings: Matrix, widths: Indices) -> Matrix:
    """Normalize the CLIP projections that `embeddings` end with, so that logits are averaged."""
    blocks = np.split(embeddings[:, -widths.sum() :].astype(np.float64), widths.cumsum()[:-1], 1)
    units = [block / np.sqrt(lengths(block) + 1e-12)[:, None] for block in blocks]
    return np.asarray(np.concatenate(units, axis=1) / len(widths))
