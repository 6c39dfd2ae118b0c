"""Every way of calling painter, on few and many images, small and large, from each kind of source.

    scripts/with-test-servers python -m benchmarks.interfaces FOLDER [--model REF] [--only PART]...

FOLDER's JPEGs are the small files, and one of them enlarged to about 20 MB is the large one. Every
file is new to painter's cache. The model is copied from the workspace that the PAINTER_ settings
name; all else happens in a temporary one, and on servers that this starts on loopback.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import PAINTER, fresh_copies, jpegs_in, measure
from deployments.environment import NO_TELEMETRY
from tests.support.installation import Installation
from tests.support.servers import Postgres, Seaweed
from tests.support.studio import artist_folders, zipped

API = (
    "import pathlib, sys, painter_core\n"
    "painter_core.load_model(sys.argv[1]).attribute(pathlib.Path(sys.argv[2]).iterdir())"
)
BARE_FLOW = "import prefect\nprefect.flow(lambda: None)()"


class Bench:
    def __init__(self, originals, scratch, seaweed):
        self.scratch, self.seaweed, self.model = scratch, seaweed, scratch / "model.zip"
        self.files = {"small": originals, "large": [enlarged(originals[0], scratch / "large.jpg")]}

    def images(self, size, count):
        shutil.rmtree(self.scratch / "images", ignore_errors=True)
        return fresh_copies(self.files[size], count, self.scratch / "images")

    def time(self, name, *command):
        print(f"{name}: {measure(command, cwd=self.scratch)}", flush=True)

    def start_up(self):
        measure([sys.executable, "-c", BARE_FLOW])  # its first run creates a database
        self.time("a bare Prefect flow", sys.executable, "-c", BARE_FLOW)
        self.time("--help", PAINTER, "--help")

    def attribution(self):
        measure([PAINTER, "attribute", self.images("small", 1)], cwd=self.scratch)
        places = {
            "folder": lambda folder: folder,
            "zip": lambda folder: zipped(self.scratch / "images.zip", folder),
            "S3": self.seaweed.copy_of,
        }
        for size, count in (("small", 1), ("small", 100), ("large", 1), ("large", 100)):
            for name, place in places.items():
                source = place(self.images(size, count))
                self.time(f"attribute, {count} {size}, {name}", PAINTER, "attribute", source)
            folder = self.images(size, count)
            self.time(f"Python, {count} {size}", sys.executable, "-c", API, self.model, folder)

    def commands(self):
        artist_folders(self.scratch / "known", range(4), range(25))
        for command in (
            ["ingest", "known"],
            ["train"],
            ["train"],
            ["evaluate", "--model", "v2"],
            ["models", "list"],
            ["models", "show"],
            ["models", "export", "v1", "again.zip"],
            ["models", "promote", "v2"],
            ["models", "rollback"],
            ["doctor"],
        ):
            self.time(" ".join(command), PAINTER, *command)

    def deployments(self):
        known = artist_folders(self.scratch / "known", range(4), range(25))
        with (
            closing(Postgres()) as postgres,
            closing(Installation(postgres, self.seaweed, self.scratch)) as site,
        ):
            site.command("painter", "deploy")
            site.command("painter", "models", "import", self.model)
            site.start_worker("cpu", "cpu")

            def run(name, deployment, **parameters):
                started = time.perf_counter()
                site.ended(site.submit(deployment, **parameters))
                print(f"{deployment}, {name}: {time.perf_counter() - started:.1f} s", flush=True)

            for count in (1, 100):
                folder = str(self.images("small", count))
                run(f"{count} small", "attribute-folder/default", folder=folder)
            run("100 works", "ingest-catalog/default", source=known)
            run("100 works", "train-model/default")
            run("two models", "evaluate-models/nightly")


PARTS = ("start_up", "attribution", "commands", "deployments")


def enlarged(original, path):
    """With grain, as a plain enlargement would compress to very little."""
    pixels = np.asarray(Image.open(original).convert("RGB").resize((7000, 5500)))
    grain = np.random.default_rng(0).integers(0, 20, (*pixels.shape[:2], 1), np.uint8)
    Image.fromarray(np.minimum(pixels, 235) + grain).save(path, quality=96)
    print(f"The large file has {path.stat().st_size / 1e6:.0f} MB.")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="champion")
    parser.add_argument("--only", action="append", choices=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(Seaweed()) as seaweed:
        bench = Bench(jpegs_in(arguments.folder), Path(scratch), seaweed)
        measure([PAINTER, "models", "export", arguments.model, bench.model])
        for name in [n for n in os.environ if n.startswith(("PAINTER_", "PREFECT_", "AWS_"))]:
            del os.environ[name]
        os.environ.update(
            NO_TELEMETRY | seaweed.variables,
            AWS_EC2_METADATA_DISABLED="true",
            PAINTER_HOME=f"{scratch}/home",
            PREFECT_HOME=f"{scratch}/bare-prefect",
        )
        bench.time("models import", PAINTER, "models", "import", bench.model)
        for part in arguments.only or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
