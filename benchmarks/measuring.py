"""Files that no cache holds, and timing a command with the peak memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import psutil

PAINTER = Path(sys.executable).with_name("painter")


@dataclass
class Measured:
    seconds: float
    gigabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def jpegs_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in {".jpg", ".jpeg"})


def fresh_copies(originals, count, folder):
    folder.mkdir()
    for number, path in enumerate(islice(cycle(originals), count)):
        data, comment = path.read_bytes(), b"\xff\xfe\x00\x12" + uuid.uuid4().bytes
        (folder / f"{number:06}.jpg").write_bytes(data[:2] + comment + data[2:])
    os.sync()  # or the timed command's first durable write waits for these
    return folder


def measure(command, **options):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, **options)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Measured(seconds, peak / 1e9, output.read())
