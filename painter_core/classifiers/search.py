"""Choosing a classifier's parameters by cross-validation: with Optuna, or on a grid."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from painter_core.classifiers.calibration import compute_calibrated_log_loss
from painter_core.classifiers.contract import Classifier, Examples
from painter_core.classifiers.geometry import spread_over_classes
from painter_core.classifiers.spaces import Params, Range, Space, first_guess
from painter_core.classifiers.trials import Trial
from painter_core.classifiers.validation import HeldOut, Validation
from painter_core.progress import progress
from painter_core.recipes.recipe import Search

_SAMPLE = 5000
_WORKS_A_CLASS = 25
_GRID_LEVELS = 3
_TRIES = 20

Pruner = Callable[[int, float], bool]
"""Told the number of folds done and the cost so far; says whether to give the trial up."""


def search_sample(examples: Examples) -> Examples:
    """A large catalog is searched on some of its classes, each with enough works to learn."""
    if len(examples) <= _SAMPLE:
        return examples
    kept = np.argsort(-np.bincount(examples.labels), kind="stable")[: _SAMPLE // _WORKS_A_CLASS]
    rows = np.flatnonzero(np.isin(examples.labels, kept))
    return examples.take(rows[spread_over_classes(examples.labels[rows], _SAMPLE)]).compacted()[0]


def tune(
    kind: type[Classifier],
    space: Space,
    validation: Validation,
    search: Search,
    earlier: Sequence[Trial] = (),
    keep: Callable[[int, Trial], None] = lambda *_: None,
) -> list[Trial]:
    """Go on from the `earlier` trials until the budget is spent. Returns them all.

    Each proposal depends only on the trials before it, so a resumed search equals an unbroken one.
    """
    trials: list[Trial] = []
    grid = search.method == "grid"
    most = search.trials or (_grid_size(space) if grid else 10**6 if search.seconds else 10)
    with progress("Tuning", min(most, 1000)) as advance:
        while len(trials) < most and sum(t.seconds for t in trials) < (search.seconds or np.inf):
            if len(trials) < len(earlier):
                trials.append(earlier[len(trials)])
                advance(1)
                continue
            proposals = _grid(kind, space, trials) if grid else _optuna(space, trials, search.seed)
            tried = [trial.params for trial in trials]
            if (new := next((p for p in proposals if p[0] not in tried), None)) is None:
                break
            trials.append(_run(kind, validation, search, *new))
            keep(len(trials) - 1, trials[-1])
            advance(1)
        advance(min(most, 1000) - len(trials))
    return trials


def best_trial(trials: Sequence[Trial]) -> Trial:
    return min((trial for trial in trials if not trial.pruned), key=lambda trial: trial.costs[-1])


def _run(
    kind: type[Classifier], validation: Validation, search: Search, params: Params, prune: Pruner
) -> Trial:
    started, parts, costs, pruned = time.monotonic(), [], [], False
    for part in validation.each_fold(kind, params):
        parts.append(part)
        held = HeldOut.joined(parts)
        # The calibrated log loss is steadier than accuracy, and breaks its ties.
        loss = compute_calibrated_log_loss(held.scores, held.labels)
        accuracy = float(held.right.mean())
        costs.append(loss if search.metric == "log_loss" else 1 - accuracy + 1e-7 * loss)
        if pruned := len(costs) < search.folds and prune(len(costs), costs[-1]):
            break
    seconds = time.monotonic() - started
    return Trial(params=params, costs=costs, accuracy=accuracy, pruned=pruned, seconds=seconds)


def _grid_size(space: Space) -> int:
    ranges = sum(isinstance(item, Range) for item in space.values())
    choices = np.prod([len(item) for item in space.values() if not isinstance(item, Range)])
    return int(3**ranges * (choices + _GRID_LEVELS - 1))


def _grid(
    kind: type[Classifier], space: Space, trials: list[Trial]
) -> Iterator[tuple[Params, Pruner]]:
    """Coarse to fine: every choice on a wide grid, and then ever finer grids around the best."""
    best: Params = {}
    seen: list[Params] = []
    for level in range(_GRID_LEVELS):
        axes = [
            item.around(best.get(name), level)
            if isinstance(item, Range)
            else [best[name]]
            if best
            else item
            for name, item in space.items()
        ]
        for values in product(*axes):
            seen.append(kind.relevant(dict(zip(space, values, strict=True))))
            yield seen[-1], lambda *_: False
        best = best_trial([trial for trial in trials if trial.params in seen]).params


def _optuna(space: Space, trials: list[Trial], seed: int) -> Iterator[tuple[Params, Pruner]]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    distributions: dict[str, BaseDistribution] = {
        name: (IntDistribution if item.whole else FloatDistribution)(item.low, item.high, log=True)  # type: ignore[arg-type]
        if isinstance(item, Range)
        else CategoricalDistribution(item)
        for name, item in space.items()
    }
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(
            seed=seed * 10_007 % 2**31 + len(trials), n_startup_trials=4
        ),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=2),
    )
    for trial in trials:
        study.add_trial(
            optuna.trial.create_trial(
                params=trial.params,
                distributions=distributions,
                value=None if trial.pruned else trial.costs[-1],
                intermediate_values=dict(enumerate(trial.costs, 1)),
                state=optuna.trial.TrialState["PRUNED" if trial.pruned else "COMPLETE"],
            )
        )
    if not trials:
        study.enqueue_trial(first_guess(space))
    for _ in range(_TRIES):
        asked = study.ask(distributions)

        def prune(folds: int, cost: float, asked: optuna.Trial = asked) -> bool:
            asked.report(cost, folds)
            return asked.should_prune()

        yield asked.params, prune
