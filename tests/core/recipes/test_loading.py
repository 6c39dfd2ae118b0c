import pytest

from painter_core.errors import UsageError
from painter_core.recipes.loading import built_in, load_recipe
from painter_core.recipes.recipe import FineTuning
from tests.support.studio import write


@pytest.mark.parametrize("name", built_in())
def test_built_in_recipes_are_valid(name):
    assert load_recipe(name).name == name


def test_a_file_extends_a_recipe_and_finds_weights_beside_itself(tmp_path):
    text = '\ufeffextends = "default"\r\n[backbone]\r\nweights = "w.safetensors"\r\n'
    recipe = load_recipe(str(write(tmp_path / "sub" / "mine.toml", text)))
    assert recipe.name == "mine"
    assert recipe.backbone.weights == str(tmp_path / "sub" / "w.safetensors")
    assert recipe.backbone.patch_taps == load_recipe("default").backbone.patch_taps


@pytest.mark.parametrize(
    ("change", "glimpses"),
    [
        ("size = 168", (9, 11, 12)),
        ("bilinear_taps = []", (9, 11, 12)),
        ("class_taps = [12]", ()),
        ('name = "resnet50"', ()),
        ('name = "vit_base_patch14_dinov2.lvd142m"', ()),
    ],
)
def test_glimpses_are_inherited_only_with_the_backbone_and_its_depth(tmp_path, change, glimpses):
    path = write(tmp_path / "mine.toml", f'extends = "dino"\n[backbone]\n{change}')
    assert load_recipe(str(path)).backbone.glimpse_taps == glimpses
    assert load_recipe("dino", [f"backbone.{change}"]).backbone.glimpse_taps == glimpses


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        (["size=256", "class_taps=[4]"], True),
        (["name=vit_base_patch14_dinov2.lvd142m"], False),
        (["name=vit_base_patch16_clip_quickgelu_224.openai", "text=true"], True),
    ],
)
def test_text_and_a_second_network_are_inherited_only_with_their_backbone(changes, text):
    backbone = load_recipe("ensemble", [f"backbone.{change}" for change in changes]).backbone
    assert backbone.text == text
    assert bool(backbone.beside) == ("name" not in changes[0])


@pytest.mark.parametrize(("recipe", "size"), [("default", 256), ("dino", 252)])
def test_a_clip_sees_the_whole_picture_at_any_size(recipe, size):
    assert load_recipe(recipe, ["backbone.size=252"]).backbone.size == size


def test_a_second_network_finds_its_weights_beside_the_recipe_too(tmp_path):
    text = 'extends = "ensemble"\n[backbone.beside]\nweights = "w.safetensors"'
    backbone = load_recipe(str(write(tmp_path / "sub" / "mine.toml", text))).backbone
    assert backbone.weights == "pretrained"
    assert backbone.beside.weights == str(tmp_path / "sub" / "w.safetensors")


@pytest.mark.parametrize("order", [1, -1])
def test_glimpses_that_are_set_stay_in_any_order(order):
    changes = ["backbone.glimpse_taps=[12]", "backbone.hidden_taps=[9]"][::order]
    assert load_recipe("dino", changes).backbone.glimpse_taps == (12,)


def test_a_section_that_is_switched_off_and_then_set_starts_afresh():
    recipe = load_recipe("paper-large", ["fine_tuning=none", "fine_tuning.epochs=3"])
    assert recipe.fine_tuning == FineTuning(epochs=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "default"\n[search]\ntrails = 3', "search.trails"),
        ('extends = "default"\n[classifier]\nname = "magic"', "choose from"),
        ('[backbone]\nname = "hf-hub:some/thing"', "backbone.name"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "absent"', "no recipe 'absent'"),
        ('extends = "dino"\n[backbone]\nglimpse_taps = [8]', "come after them all"),
        ('extends = "default"\n[backbone]\nglimpse_taps = [12]', "text runs every block"),
        ('extends = "ensemble"\n[backbone.beside]\nsize = 280', "beside cannot set size"),
        ('[backbone]\nname = "test_vit"\nglimpse_taps = [3]', "some other taps"),
        ("[backbone", "Cannot read"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        load_recipe(str(write(tmp_path / "mine.toml", text)))
