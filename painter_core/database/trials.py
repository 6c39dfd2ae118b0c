"""The finished trials of every search, from which a search resumes."""

import sqlalchemy as sa

from painter_core.classifiers.trials import Trial
from painter_core.database.schema import trials
from painter_core.database.statements import upsert


def of_study(db: sa.Connection, study: str) -> list[Trial]:
    rows = db.execute(sa.select(trials).filter_by(study=study).order_by(trials.c.number))
    return [Trial.model_validate(dict(row)) for row in rows.mappings()]


def add(db: sa.Connection, study: str, classifier: str, number: int, trial: Trial) -> None:
    key = {"study": study, "classifier": classifier, "number": number}
    upsert(db, trials, [key | trial.model_dump()])
