"""Tasks that make a model."""

from painter_core.datasets.freezing import members_of
from painter_core.embeddings.stored import fetch_network, plan_embedding, work_on_embedding
from painter_core.models.registry import find_version, network_of
from painter_core.models.training import fit_model
from painter_core.recipes.recipe import Backbone, Recipe
from painter_core.workspace import open_workspace
from tasks.pools import helpers
from tasks.step import step


@step
def fetch_backbone(backbone: Backbone) -> str:
    return fetch_network(open_workspace(), backbone)


@step
def borrow_network(model: str) -> str:
    return network_of(open_workspace(), find_version(open_workspace(), model))


@step
def embed_dataset(dataset: str, network: str, views: int = 0) -> int:
    """Returns how many images this process embedded, not counting their rescanned views."""
    workspace, embedded = open_workspace(), []
    members = members_of(workspace, dataset)
    for view in range(1 + views):
        images = [member.sha256 for member in members if not view or member.split != "test"]
        job = plan_embedding(workspace, network, images, view)
        with helpers(job):
            embedded.append(work_on_embedding(workspace, job))
    return embedded[0]


@step
def fit_classifier(dataset: str, network: str, recipe: Recipe) -> str:
    return fit_model(open_workspace(), dataset, network, recipe).name
