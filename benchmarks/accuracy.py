"""A model's accuracy and verdicts on other sources than its catalog's.

    python benchmarks/accuracy.py SOURCE... [--model REF] [--half report|choose|both]
                                  [--resaves] [--float32]

Each SOURCE is a labelled catalog or folder, and is not ingested. Copies of learned works are left
out. Files whose SHA-256 starts with 0-7 are for choosing methods; the others are for reporting.
"""

import argparse
import io
from statistics import fmean

import numpy as np
from PIL import Image

from painter_core.catalog.names import parse_name
from painter_core.catalog.readers import read_catalog
from painter_core.catalog.records import ReadOptions
from painter_core.embeddings.embedder import Embedder
from painter_core.images.copies import find_copies, signature
from painter_core.images.folders import read_files
from painter_core.images.loader import reduce_image
from painter_core.images.locations import absolute
from painter_core.images.sources import source_at
from painter_core.models.learned import unpack_learned
from painter_core.models.registry import open_model
from painter_core.open_set.reference_index import drift_of
from painter_core.workspace import open_workspace

HALVES = {"choose": "01234567", "report": "89abcdef", "both": "0123456789abcdef"}
RESAVES = {
    "nearest": (Image.Resampling.NEAREST, "PNG"),
    "bicubic": (Image.Resampling.BICUBIC, "PNG"),
    "JPEG 75": (Image.Resampling.BICUBIC, "JPEG"),
}


def resaved(file, resampling, kind):
    buffer = io.BytesIO()
    with source_at(file.root).open(file.name) as stream:
        Image.open(stream).convert("RGB").resize((224, 224), resampling).save(buffer, kind)
    buffer.seek(0)
    return reduce_image(buffer, 10**6)


def share(flags):
    flags = list(flags)
    return f"{fmean(flags):.1%} ({sum(flags)} of {len(flags)})" if flags else "none"


def unlearned(workspace, model, source, half):
    """The label that the model has for each work, or None; the work's file; its reduced copy."""
    catalog = read_catalog(absolute(source), ReadOptions())
    labels = {parse_name(label).key: label for label in model.card.labels}
    files, works = [catalog.files[record.path] for record in catalog.records], []
    for record, file, reading in zip(
        catalog.records, files, read_files(files, workspace.settings, []), strict=True
    ):
        name = parse_name(record.artist or "")
        if reading.reduced and reading.sha256[0] in HALVES[half]:
            works.append((None if name.qualifier else labels.get(name.key), file, reading.reduced))
    learned = list(unpack_learned(workspace.store.get(model.card.learned)).values())
    signatures = learned + [signature(work[2]) for work in works]
    pairs = find_copies(signatures, np.arange(len(signatures)) >= len(learned))
    copies = {other - len(learned) for one, other in pairs if one < len(learned)}
    return [work for number, work in enumerate(works) if number not in copies], len(copies)


def compare_engines(usual, exact):
    pairs = list(zip(usual, exact, strict=True))
    same = [(a.candidates[0].name == b.candidates[0].name, a.artist or b.artist) for a, b in pairs]
    print("  float32's first candidate, where either names:", share(s for s, name in same if name))
    print("  float32's first candidate, on all works:", share(s for s, _ in same))
    print("  float32's verdict:", share(a.verdict == b.verdict for a, b in pairs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--model", default="champion")
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--resaves", action="store_true", help="also resave the first source")
    parser.add_argument("--float32", action="store_true", help="compare with float32 torch")
    arguments = parser.parse_args()
    workspace = open_workspace()
    model = open_model(workspace, arguments.model)

    def answer(images, embedder=model.embedder):
        return model.decide_run(model.score_images(embedder.embed(images)))

    for source in arguments.sources:
        works, copies = unlearned(workspace, model, source, arguments.half)
        answers = answer([work[2] for work in works])
        known = [(work[0], a) for work, a in zip(works, answers, strict=True) if work[0]]
        others = [a for work, a in zip(works, answers, strict=True) if not work[0]]
        drift = drift_of(fmean(a.remoteness for a in answers))
        print(f"{source}: {len(works)} works, {copies} copies left out, drift {drift}")
        print(
            "  known painters, top-1:", share(a.candidates[0].name == label for label, a in known)
        )
        print("  known painters, top-5:", share(label in dict(a.candidates) for label, a in known))
        print(
            "  names right:",
            share(a.artist == w[0] for w, a in zip(works, answers, strict=True) if a.artist),
        )
        print(
            "  short lists right:", share(label in a.shortlist for label, a in known if a.shortlist)
        )
        print("  other painters named:", share(bool(a.artist) for a in others))
        if arguments.float32:
            exact = Embedder(model.card.network, workspace.store.get, exact=True)
            compare_engines(answers, answer([work[2] for work in works], exact))
        for name, how in (
            RESAVES.items() if arguments.resaves and source == arguments.sources[0] else ()
        ):
            again = answer([resaved(file, *how) for label, file, _ in works if label])
            hits = (
                a.candidates[0].name == label for (label, _), a in zip(known, again, strict=True)
            )
            print(f"  resaved at 224 px, {name}:", share(hits))


if __name__ == "__main__":
    main()
