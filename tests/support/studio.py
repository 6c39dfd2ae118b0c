"""Synthetic catalogs, and the product's steps as plain calls."""

import csv
import io
import zipfile
from functools import cache
from pathlib import Path

import sqlalchemy

from painter_core.attribution.outputs import publish
from painter_core.attribution.runs import plan_attribution, work_on_attribution
from painter_core.datasets.freezing import freeze, members_of
from painter_core.datasets.selection import Selection
from painter_core.demo.paintings import MANNERS, paint
from painter_core.embeddings.stored import embed_catalog_images, fetch_network
from painter_core.fine_tuning.runs import plan_fine_tuning, run_fine_tuning
from painter_core.models.training import fit_model
from painter_core.recipes.loading import load_recipe

TINY = str(Path(__file__).with_name("tiny.toml"))
PAINTERS = list(MANNERS)


def encoded(image, kind="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@cache
def painting(painter=0, number=0):
    return encoded(paint(PAINTERS[painter], number), quality=90)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def artist_folders(folder, painters=range(4), numbers=range(10)):
    for painter in painters:
        for number in numbers:
            write(folder / PAINTERS[painter] / f"{number}.jpg", painting(painter, number))
    return str(folder)


def write_table(path, rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return str(write(path, text.getvalue()))


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def query(workspace, statement):
    with workspace.database.read() as db:
        return [tuple(row) for row in db.execute(sqlalchemy.text(statement))]


def train(workspace, recipe=None, **selection):
    recipe = recipe or load_recipe(TINY)
    dataset = freeze(workspace, Selection(**{"min_works": 10} | selection))
    network = fetch_network(workspace, recipe.backbone)
    if recipe.fine_tuning:
        network = plan_fine_tuning(workspace, dataset.id, network, recipe.fine_tuning)
        run_fine_tuning(workspace, network)
    embed_catalog_images(workspace, network, [m.sha256 for m in members_of(workspace, dataset.id)])
    for view in range(recipe.views):
        learned = [m.sha256 for m in members_of(workspace, dataset.id, "train", "val")]
        embed_catalog_images(workspace, network, learned, view + 1)
    return fit_model(workspace, dataset.id, network, recipe)


def attribute(workspace, folder, out, model="v1", known_share=None):
    job = plan_attribution(workspace, str(folder), model, known_share)
    embedded = work_on_attribution(workspace, job)
    return publish(workspace, job.id, str(out)).model_copy(update={"embedded": embedded})


def zipped(path, members):
    """`members` is a folder, or maps names to contents."""
    if isinstance(members, Path):
        files = (file for file in members.rglob("*") if file.is_file())
        members = {str(file.relative_to(members)): file.read_bytes() for file in files}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return str(write(path, buffer.getvalue()))
