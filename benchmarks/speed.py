"""The whole `painter attribute` command against its peers.

    python benchmarks/speed.py FOLDER [--images N] [--peer-images N] [--model REF]...

FOLDER's JPEGs are repeated, each copy with a comment of its own, so that every file is new to
painter's cache. It uses the models of the workspace that the PAINTER_ settings name, by default
the newest of each recipe, and leaves its runs there.
"""

import argparse
import json
import platform
import sys
import tempfile
from pathlib import Path

from measuring import PAINTER, fresh_copies, jpegs_in, measure

from painter_core.parallel import cores

PEERS = {"paper": "the paper's loop", "tuned": "that loop, tuned", "timm": "timm, float32"}


def time_peer(peer, folder):
    run = measure([sys.executable, Path(__file__).with_name("peers.py"), peer, folder])
    print(f"{PEERS[peer]}: {float(run.output):.1f} images/s, {run.gigabytes:.2f} GB", flush=True)
    return float(run.output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=3000)
    parser.add_argument("--peer-images", type=int, default=400, help="0 leaves the peers out")
    parser.add_argument("--model", action="append")
    arguments = parser.parse_args()
    originals = jpegs_in(arguments.folder)
    listed = json.loads(measure([PAINTER, "models", "list", "--json"]).output)["models"]
    chosen = arguments.model or {model["recipe"]: model["model"] for model in listed}.values()
    if not originals or not chosen:
        sys.exit("This needs a folder with JPEGs, and a model from `painter train`.")
    print(f"{platform.platform()}, {cores()} cores")

    with tempfile.TemporaryDirectory() as scratch:
        rates, few = {}, fresh_copies(originals, arguments.peer_images, Path(scratch, "peers"))
        for peer in reversed(PEERS) if arguments.peer_images else ():
            rates[peer] = time_peer(peer, few)
        for reference in chosen:
            model = json.loads(measure([PAINTER, "models", "show", reference, "--json"]).output)
            folder = fresh_copies(originals, arguments.images, Path(scratch, reference))
            command = [PAINTER, "attribute", folder, "--model", reference, "--json", "--out"]
            first, second = (measure([*command, f"{folder}-{turn}"]) for turn in "12")
            rate = arguments.images / first.seconds
            around = dict(rates)
            if rates:  # a shared machine's speed drifts, so the main peer is timed on both sides
                rates["paper"] = time_peer("paper", few)
                around["paper"] = (around["paper"] + rates["paper"]) / 2
            ratios = ", ".join(f"{rate / other:.2f}× {peer}" for peer, other in around.items())
            print(
                f"{model['recipe']} (test top-1 {model['accuracy'] or float('nan'):.1%}): ", end=""
            )
            print(f"{rate:.1f} images/s, {first}; {ratios}")
            print(
                f"  again: {second}, {json.loads(second.output)['embedded']} embedded", flush=True
            )


if __name__ == "__main__":
    main()
