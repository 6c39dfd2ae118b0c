import numpy as np
import pytest
import safetensors.torch
import torch

from painter_core.catalog.ingest import ingest
from painter_core.embeddings.network import Network
from painter_core.errors import PainterError
from painter_core.fine_tuning.history import Epoch, is_finished
from painter_core.fine_tuning.pixels import Pixels, random_crops
from painter_core.fine_tuning.trainer import Trainer
from painter_core.models.examples import load_examples
from painter_core.recipes.loading import load_recipe
from painter_core.recipes.recipe import Backbone, FineTuning
from tests.support.studio import TINY, artist_folders, query, train, write_table


def pixels(seed=0):
    labels = np.arange(24) % 3
    images = np.random.default_rng(seed).integers(0, 100, (24, 32, 32, 3)).astype(np.uint8)
    images[np.arange(24), :, :, labels] += 150
    return Pixels(images, labels)


def trainer(name="test_resnet", **settings):
    network = Network(Backbone(name=name, weights="random", size=32))
    return Trainer(network, 3, FineTuning(**{"batch_size": 8, "learning_rate": 3e-3} | settings))


def run(model, epochs=1):
    for _ in range(epochs):
        model.run_epoch(pixels(), pixels(1), lambda _: None)
    return model


@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_a_backbone_of_either_kind_learns(name):
    history = run(trainer(name, epochs=8, label_smoothing=0.05, dropout=0.1), 8).history
    assert history[-1].train_loss < history[0].train_loss
    assert history[-1].val_accuracy > 0.9


@pytest.mark.parametrize("enlarge_to", [(), (48,)])
def test_learning_goes_through_bilinear_taps_and_glimpses_and_leaves_them(enlarge_to):
    taps = {"bilinear_taps": (1, 2), "glimpse_taps": (4,)}
    backbone = Backbone(name="test_vit", weights="random", size=32, enlarge_to=enlarge_to, **taps)
    network = Network(backbone, pretrained=True)
    before = {k: v.clone() for k, v in network.state_dict().items()}
    model = run(Trainer(network, 3, FineTuning(batch_size=8, learning_rate=1e-3, epochs=4)), 4)
    moved = {k for k, v in network.state_dict().items() if not torch.equal(v.cpu(), before[k])}
    assert {name.split(".")[0] for name in moved} == {"trunk"}
    assert model.history[-1].val_accuracy > 0.9


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("resnet34", [{"conv1", "bn1"}, {"layer1"}, {"layer2"}, {"layer3"}, {"layer4"}]),
        ("regnety_004", [{"stem"}, {"s1"}, {"s2"}, {"s3"}, {"s4"}]),
    ],
)
def test_warm_up_moves_only_the_last_stage_and_later_epochs_all_but_the_frozen(name, layers):
    model = trainer(name, optimizer="sgd", warmup_layers=4, frozen_layers=2)

    def moved_by_an_epoch():
        before = {k: v.clone() for k, v in model.network.trunk.state_dict().items()}
        after = run(model).network.trunk.state_dict()
        return {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}

    assert moved_by_an_epoch() == layers[4]
    assert moved_by_an_epoch() == set().union(*layers[2:])


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_resumed_run_equals_an_unbroken_one(optimizer):
    settings = {"optimizer": optimizer, "epochs": 4, "dropout": 0.2, "warmup_layers": 3}
    unbroken, broken = run(trainer(**settings), 4), run(trainer(**settings), 2)
    resumed = trainer(**settings)
    resumed.resume(broken.checkpoint(), broken.history)
    assert run(resumed, 2).checkpoint() == unbroken.checkpoint()


def test_the_best_epoch_is_kept():
    model = run(trainer(epochs=9), 3)
    assert model.history[2].val_loss == min(epoch.val_loss for epoch in model.history)
    best = model.head.weight.detach().clone()
    misled = Pixels(pixels().images, (pixels().labels + 1) % 3)
    model.run_epoch(misled, misled, lambda _: None)
    assert not torch.equal(model.head.weight, best)
    assert torch.equal(safetensors.torch.load(model.best()[1])["weight"], best.cpu())


def test_patience_stops_a_run_early():
    history = [
        Epoch(epoch=n, train_loss=0, val_loss=loss, val_accuracy=0, seconds=0)
        for n, loss in enumerate([3, 1, 2, 2], 1)
    ]
    assert not is_finished(history[:3], FineTuning(patience=2))
    assert is_finished(history, FineTuning(patience=2))
    assert not is_finished(history, FineTuning())


def test_a_loss_that_is_not_finite_fails_with_advice():
    with pytest.raises(PainterError, match="learning_rate=1e"):
        run(trainer(optimizer="sgd", learning_rate=1e30), 2)


def test_a_full_gpu_fails_with_advice_and_leaves_no_setting_changed():
    def full(*_):
        raise torch.OutOfMemoryError

    model = trainer(batch_size=16)
    model.model.register_forward_hook(full)
    with pytest.raises(PainterError, match=r"out of memory.*batch_size=8"):
        run(model)
    assert not torch.backends.cudnn.benchmark


def test_crops_stay_inside_their_own_image_and_some_are_flipped():
    images = (torch.arange(40).view(-1, 1, 1, 1) * 100 + torch.arange(32).view(-1, 1)).expand(
        -1, 32, -1, 3
    )
    crops = random_crops(images, 16, FineTuning(), np.random.default_rng(0))
    assert torch.equal((crops + 0.5) // 100, torch.arange(40.0).view(-1, 1, 1, 1).expand_as(crops))
    assert 10 < (crops[:, 0, 0, 0] > crops[:, 0, -1, 0]).sum() < 30


def test_nothing_is_calibrated_on_what_the_network_learned(workspace, tmp_path):
    ingest(workspace, artist_folders(tmp_path / "known"))
    card = train(workspace, load_recipe(TINY, ["fine_tuning.epochs=2"])).card
    examples, _, hashes = load_examples(workspace, card.dataset, card.network)
    val = {h for (h,) in query(workspace, "SELECT sha256 FROM dataset_works WHERE split = 'val'")}
    assert set(np.array(hashes)[examples.fair]) == val
    assert query(workspace, "SELECT checkpoint FROM fine_tunings") == [(None,)]


def test_a_catalog_without_val_works_gives_some_up(embedded, tmp_path):
    artist_folders(tmp_path, range(2))
    rows = [[p.relative_to(tmp_path), p.parent.name, "train"] for p in tmp_path.glob("*/*.jpg")]
    ingest(embedded, write_table(tmp_path / "c.csv", [["path", "artist", "split"], *rows]))
    card = train(embedded, load_recipe(TINY, ["fine_tuning.epochs=1"])).card
    assert load_examples(embedded, card.dataset, card.network)[0].fair.sum() == 4
    assert not [path for path in embedded.store.root.glob("checkpoints/**/*") if path.is_file()]
