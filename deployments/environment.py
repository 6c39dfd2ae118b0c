"""How a process is set up, before Prefect and the hub client are imported."""

import ctypes
import gc
import os
import sys

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
TAG = "painter"
"""On every run that sends heartbeats as often as the crash automation expects."""
# painter keeps every core busy itself, so libraries' own threads would spin at its cost.
_NO_SPINNING = {"OPENBLAS_THREAD_TIMEOUT": "20", "OPENCV_FOR_THREADS_NUM": "1"}
FOR_RUNS = NO_TELEMETRY | _NO_SPINNING | {"PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30"}
QUIET = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    # Only the console is silenced: a server still gets each run's logs.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_ROOT_LEVEL": "CRITICAL",
}


def collect_rarely() -> None:
    """Importing Prefect, and reading a catalog, make many objects and hardly any garbage."""
    gc.set_threshold(100_000, 10, 10)


def keep_freed_memory() -> None:
    """glibc would hand each image's buffers back to the system, and fault them in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, megabytes in ((trim_threshold, 128), (top_pad, 16), (mmap_threshold, 31)):
            mallopt(option, megabytes * 2**20)


def set_defaults(variables: dict[str, str]) -> None:
    for name, value in variables.items():
        os.environ.setdefault(name, value)
