from prefect import flow

from painter_core.evaluation.nightly import Night
from tasks.artifacts import tabulate, tell
from tasks.evaluation import challenge_champion, list_contenders, measure_drift, review_model


@flow(name="evaluate-models")
def evaluate_models() -> Night:
    """Score the champions and newer models on today's catalog, and promote a proven challenger."""
    models = list_contenders()
    reviews = [review_model(model) for model in models]
    night = Night(
        evaluations=[found for review in reviews for found in review.evaluations],
        regressions=[found for review in reviews for found in review.regressions],
        promotions=[challenge_champion(model) for model in models],
        drift=measure_drift(),
    )
    tell("nightly", night.summary())
    tabulate("nightly-scores", night.evaluations)
    tabulate("drift", night.drift)
    return night
