"""What a curator relies on, with the default recipe's real network."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import expect, sync_playwright
from sklearn.datasets import load_sample_images

from painter_core import load_model
from painter_core.attribution import report
from painter_core.attribution.evidence import draw_heat_maps
from painter_core.attribution.heat_maps import GRID, heat_map
from painter_core.attribution.runs import images_to_attribute
from painter_core.catalog.ingest import ingest
from painter_core.demo.paintings import paint
from painter_core.embeddings.embedder import Embedder
from painter_core.embeddings.texts import TextEncoder
from painter_core.evaluation.scoring import evaluate
from painter_core.images.loader import reduce_image
from painter_core.models.registry import export_model, open_model
from painter_core.recipes.loading import load_recipe
from painter_core.settings import Settings
from painter_core.workspace import open_workspace
from painter_core.workspace.text_embeddings import embed_names
from tests.support.servers import program
from tests.support.studio import (
    PAINTERS,
    artist_folders,
    attribute,
    encoded,
    painting,
    train,
    write,
)

pytestmark = pytest.mark.xdist_group("default recipe")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    workspace = open_workspace(Settings(home=folder / "home"))
    ingest(workspace, artist_folders(folder / "known", range(5), range(15)))
    train(workspace, load_recipe("default"))
    return workspace


@pytest.fixture(scope="module")
def model(studio, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.zip"
    export_model(studio, "v1", path)
    return load_model(path)


def reduced(painter, number):
    return reduce_image(io.BytesIO(painting(painter, number)), 10**6)


def test_known_painters_are_named_and_others_are_not(model, tmp_path):
    paths = [
        write(tmp_path / f"{p}-{n}.jpg", painting(p, n))
        for p in range(7)
        for n in range(50, 58 if p < 5 else 51)
    ]
    named = [
        (path, a.artist) for path, a in zip(paths, model.attribute(paths), strict=True) if a.artist
    ]
    assert len(named) >= 24
    assert all(artist == PAINTERS[int(path.name[0])] for path, artist in named)


def test_what_is_no_painting_is_never_attributed(model, tmp_path):
    chart = Image.new("RGB", (600, 400), "black")
    for row, column in np.ndindex(4, 6):
        ink = tuple(np.random.default_rng([row, column]).integers(0, 256, 3).tolist())
        ImageDraw.Draw(chart).rectangle(
            [100 * column + 9, 100 * row + 9, 100 * column + 91, 100 * row + 91], ink
        )
    images = [chart, Image.new("RGB", (900, 1200), "#fbfaf5"), Image.new("L", (50, 50))]
    images += [Image.fromarray(photograph) for photograph in load_sample_images().images]
    paths = [write(tmp_path / f"{n}.png", encoded(image, "PNG")) for n, image in enumerate(images)]
    assert {answer.verdict for answer in model.attribute(paths)} == {"unknown"}


def test_a_copy_of_any_catalog_work_is_flagged_and_a_new_work_is_not(model, tmp_path):
    copies = [encoded(paint(PAINTERS[4], n).resize((500, 400)), quality=60) for n in range(15)]
    answers = model.attribute(
        write(tmp_path / f"{n}.jpg", data) for n, data in enumerate([*copies, painting(4, 50)])
    )
    assert [a.copy_of.path for a in answers[:-1]] == [f"{PAINTERS[4]}/{n}.jpg" for n in range(15)]
    assert answers[-1].copy_of is None
    assert {work.label for work in answers[-1].neighbours} == {PAINTERS[4]}


def test_names_are_embedded_near_the_pictures_that_they_describe(studio, model):
    photographs = [encoded(Image.fromarray(image)) for image in load_sample_images().images]
    seen = model.embedder.embed([reduce_image(io.BytesIO(data), 10**6) for data in photographs])
    labels = ["Chinese pagoda", "orange dahlia", "sailing ship", "{0} é 北斎 " + "long " * 200]
    names = embed_names(studio, model.card.network, "genre", labels).labels
    assert (names @ seen[:, -names.shape[1] :].T).argmax(0).tolist() == [0, 1]


def test_names_are_embedded_once_and_a_label_is_not_its_own_rival(studio, model, monkeypatch):
    rival_count = len(embed_names(studio, model.card.network, "artist", ["Monet, Claude"]).rivals)
    monkeypatch.setattr(TextEncoder, "embed_names", None)
    texts = embed_names(studio, model.card.network, "artist", model.card.labels)
    assert len(texts.rivals) == rival_count + 1 > 1600


def test_an_answer_depends_on_its_run_only_through_known_share(model, tmp_path):
    paths = [write(tmp_path / f"{n}.jpg", painting(n % 7, 60 + n)) for n in range(9)]
    together = model.attribute(paths)
    assert model.attribute(paths[::-1])[::-1] == together
    assert [model.attribute(path)[0].scores for path in paths] == [row.scores for row in together]
    assert [model.attribute(path, 0.9)[0] for path in paths] == model.attribute(paths, 0.9)


def test_the_int8_graph_agrees_with_float32_torch(studio, model):
    images, network = [reduced(p, n) for p in range(5) for n in range(50, 53)], model.card.network
    assert len(studio.store.get(network.graph)) < len(studio.store.get(network.weights)) * 0.6
    quick, exact = (
        Embedder(network, studio.store.get, exact).embed(images) for exact in (False, True)
    )
    for one, other in zip(model.score_images(quick), model.score_images(exact), strict=True):
        assert one.scores.names[0] == other.scores.names[0]
        assert one.scores.probabilities[0] == pytest.approx(other.scores.probabilities[0], abs=0.03)


def test_hiding_the_hottest_regions_costs_more_than_hiding_random_ones(model, tmp_path):
    rng = np.random.default_rng(0)
    for painter, box in ((0, (0, 0)), (3, (128, 0)), (2, (0, 128))):
        image = Image.new("RGB", (320, 320), "#d8d0c0")
        image.paste(paint(PAINTERS[painter], 50).crop((0, 0, 192, 192)), box)
        path = write(tmp_path / "part.png", encoded(image, "PNG"))
        heat, copy = model.heat_map(path), reduce_image(io.BytesIO(path.read_bytes()), 10**6)
        hottest = heat >= np.sort(heat, axis=None)[-10]
        others = [rng.permutation(hottest.ravel()).reshape(GRID, GRID) for _ in range(6)]
        hot, *random = model.score_without(copy, np.array([hottest, *others]))
        assert hot < np.mean(random)


def test_hiding_a_trimmed_frame_changes_nothing(model):
    framed = ImageOps.expand(paint(PAINTERS[2], 50).resize((178, 178)), 39, "black")
    masks = np.zeros((3, GRID, GRID), bool)
    masks[1, 0, 2:4] = masks[2, 3, 2:4] = True
    whole, frame, picture = model.score_without(encoded(framed, quality=95), masks)
    assert whole == frame != picture


@pytest.mark.parametrize("fall", [1, -1], ids=["hiding lowers the score", "hiding raises it"])
def test_the_heat_is_on_the_region_that_counts_and_off_the_frame(fall):
    framed = ImageOps.expand(paint(PAINTERS[2], 50).resize((200, 200)), 40, "black")  # one cell
    worth = np.zeros((GRID, GRID))
    worth[1:-1, 1:-1] = fall
    worth[2, 4] += 1
    heat = heat_map(encoded(framed, quality=95), True, lambda _, masks: -np.tensordot(masks, worth))
    assert heat[2, 4] > 0.9
    assert heat[5, 1] < 0.2
    assert not heat[[0, -1]].any()
    assert not heat[:, [0, -1]].any()


def test_the_evaluation_report_doubts_a_wrong_label(studio, tmp_path):
    source = artist_folders(tmp_path / "loans", range(2), range(30, 33))
    write(tmp_path / "loans" / PAINTERS[0] / "mislabelled.jpg", painting(3, 30))
    ingest(studio, source)
    page = (studio.store.root / evaluate(studio, "v1", "loans", report=True).report).read_text(
        "utf-8"
    )
    assert f"The model says {PAINTERS[3]}" in page and "mislabelled.jpg" in page
    assert "Rescanned" in page and "Model card" in page


@pytest.fixture
def page():
    with sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = driver.chromium.launch(
            executable_path=shutil.which("google-chrome") or program("chromium"), args=quiet
        )
        opened, problems = browser.new_context(offline=True).new_page(), []
        opened.on("pageerror", problems.append)
        opened.on("dialog", problems.append)
        opened.on("requestfailed", problems.append)
        yield opened
        assert not problems


@pytest.mark.parametrize("inline", [200, 0])
def test_the_report_works_offline_and_by_keyboard(studio, page, tmp_path, monkeypatch, inline):
    monkeypatch.setattr(report, "INLINE_IMAGES", inline)
    folder, hostile = tmp_path / "new", "<img src=x onerror=alert(1)>.jpg"
    for name, data in {
        hostile: painting(6, 50),
        "copy.jpg": painting(2, 3),
        "Été.jpg": painting(1, 50),
        "bad.jpg": b"",
    }.items():
        write(folder / name, data)
    draw_heat_maps(studio, open_model(studio, "v1"), images_to_attribute(str(folder)))
    page.goto(f"file://{attribute(studio, folder, tmp_path / 'out').report}")
    cards = page.locator("#gallery .card")
    expect(cards).to_have_count(4)
    page.get_by_label("Verdict").select_option("unknown")
    expect(cards).to_contain_text([hostile])
    page.get_by_label("Verdict").select_option("")
    page.get_by_label("Search").fill("ete")
    expect(cards).to_have_count(1)
    page.get_by_label("Search").fill("")
    page.get_by_label("Already in the catalog").check()
    page.get_by_label("Search").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    evidence = page.get_by_role("dialog")
    expect(evidence).to_contain_text(f"The same painting as {PAINTERS[2]}")
    expect(evidence).to_contain_text("glowing regions")
    page.wait_for_function(
        "() => [...document.querySelectorAll('dialog img')].every(i => i.naturalWidth)"
    )
    assert evidence.locator("img").count() >= 5
    page.keyboard.press("Escape")
    expect(evidence).to_be_hidden()


def test_a_report_of_20000_images_draws_one_page_at_a_time(studio, page, tmp_path):
    path = tmp_path / "out" / "report.html"
    write(tmp_path / "new" / "only.jpg", b"")
    attribute(studio, tmp_path / "new", path.parent)
    text = path.read_text("utf-8")
    row = next(line for line in text.splitlines() if "only.jpg" in line)
    write(path, text.replace(row, ",".join(row.replace("only", f"{n}") for n in range(20_000))))
    page.goto(f"file://{path}")
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("121–240 of 20,000")
    page.get_by_label("Search").fill("19999")
    expect(page.locator("#gallery .card")).to_have_count(1)


def test_an_unlike_folder_is_flagged(studio, tmp_path):
    like = attribute(
        studio, artist_folders(tmp_path / "like", range(5), range(50, 56)), tmp_path / "a"
    )
    unlike = attribute(studio, artist_folders(tmp_path / "unlike", [6], range(3)), tmp_path / "b")
    assert not like.notes
    assert unlike.notes[0] in (tmp_path / "b" / "report.html").read_text("utf-8")
