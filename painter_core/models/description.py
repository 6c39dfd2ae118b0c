"""A model's card, in words."""

from painter_core.models.card import ModelCard
from painter_core.open_set.holdout import MIN_LABELS_TO_LEAVE_OUT

_FAME = (
    " The network learned from captioned web images, so it favours famous names, may have seen a "
    "published work, and can read a name that is written in the picture."
)


def describe_model(card: ModelCard) -> dict[str, str]:
    backbone, target = card.network.backbone, card.target
    sizes = " and ".join(map(str, (backbone.size, *backbone.enlargements)))
    networks = " and ".join(part.name for part in backbone.parts)
    rescanned = card.metrics.get("rescanned_accuracy")
    params = ", ".join(
        f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in card.params.items()
    )
    return {
        "Use": f"Suggests the {target} of a painting, for a person to check. It cannot tell an "
        "original from a copy or a forgery.",
        "Data": f"{card.works:,} works with {len(card.labels):,} labels from "
        f"{', '.join(card.collections)} (dataset {card.dataset}). Their biases carry over.",
        "Method": f"Recipe {card.recipe.name}: {networks} at {sizes} px, "
        f"{'fine-tuned' if card.network.learned else 'frozen'}; "
        f"{card.recipe.classifier.name} ({params})"
        f"{', with nearness' if card.recipe.nearness else ''}"
        f"{', and zero-shot scores of the names' if card.has_zero_shot else ''}.",
        "Cross-validated top-1": f"{card.metrics['accuracy']:.1%}"
        + (", with a label's only work as a miss" if card.scorer else "")
        + (f"; {rescanned:.1%} on rescanned images" if rescanned is not None else ""),
        "Verdicts": _describe_verdicts(card),
        "Limits": "Expect less on images from other sources, and on periods or media that the "
        f"catalog lacks.{_FAME if card.has_zero_shot else ''}",
        "Labels": "; ".join(card.labels),
        "Libraries": ", ".join(f"{name} {version}" for name, version in card.libraries.items()),
    }


def _describe_verdicts(card: ModelCard) -> str:
    goal = f"Set on held-out works so that {card.recipe.verdicts.precision:.0%} of the names"
    if card.scorer is None:
        return (
            f"{goal} given to works by known {card.target}s are right. The model predates 0.8.0, "
            "so it gives no name in a run whose drift is 0.2 or more."
        )
    if len(card.labels) < MIN_LABELS_TO_LEAVE_OUT:
        return f"{goal} are right. No label could be left out to simulate an unknown {card.target}."
    return f"{goal} given in a run are right, including any given to another {card.target}'s work."


def card_text(card: ModelCard) -> str:
    return "\n".join(f"{heading}: {text}" for heading, text in describe_model(card).items())
