"""The time and memory that `painter ingest` takes for a large catalog, without its images.

    python benchmarks/catalog.py all_data_info.csv.zip [--times 10]

It writes to the workspace that the PAINTER_ settings name, so point them at an empty one.
"""

import argparse
import csv
import io
import json
import tempfile
import zipfile
from pathlib import Path

from measuring import PAINTER, measure


def multiplied(archive, times, folder):
    text = zipfile.ZipFile(archive).read("all_data_info.csv").decode()
    header, *rows = csv.reader(io.StringIO(text))
    with Path(folder, "all_data_info.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for copy in range(times):
            writer.writerows([*row[:-1], f"{copy}-{row[-1]}"] for row in rows)
    return file.name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("--times", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source = arguments.archive
        if arguments.times > 1:
            source = multiplied(source, arguments.times, folder)
        run = measure([PAINTER, "ingest", source, "--json"])
    result = json.loads(run.output)
    print(f"{result['rows']:,} rows, {result['artists']:,} artists: {run}")


if __name__ == "__main__":
    main()
