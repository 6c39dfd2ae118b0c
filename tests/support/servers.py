"""Real servers on loopback, which tests can stop and start again."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import boto3
import psycopg2
import pytest
from botocore.config import Config

KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-secret"}


def program(name):
    if found := shutil.which(name):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return None


def free_port():
    """Below the ephemeral range, and free 10,000 higher too, where SeaweedFS also listens."""
    while True:
        port = random.SystemRandom().randrange(11_000, 21_000)
        with suppress(OSError), ExitStack() as stack:
            for number in (port, port + 10_000):
                stack.enter_context(socket.create_server(("127.0.0.1", number)))
            return port


def wait_until(condition, seconds=120, every=0.1, ignoring=()):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if result := condition():
                return result
        time.sleep(every)
    raise TimeoutError(f"{condition} did not hold within {seconds} s")


class Postgres:
    def __init__(self):
        initdb = Path(program("initdb"))
        self.bin = initdb.resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="painter-postgres-"))
        self.port = free_port()
        self.options = {"cwd": self.folder}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        arguments = [
            "-D",
            "data",
            "-U",
            "painter",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run([initdb, *arguments], check=True, capture_output=True, **self.options)
        self.process = subprocess.Popen(
            [
                self.bin / "postgres",
                "-D",
                "data",
                "-h",
                "127.0.0.1",
                "-p",
                str(self.port),
                "-k",
                "",
                "-F",
            ],
            stderr=subprocess.DEVNULL,
            **self.options,
        )
        wait_until(lambda: self._execute("SELECT 1"), ignoring=[psycopg2.OperationalError])

    def url(self, name):
        return f"postgresql://painter:dummy-secret@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def close(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)

    def _execute(self, statement):
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)
        return True


class Seaweed:
    def __init__(self):
        weed = program("weed")
        self.folder = Path(tempfile.mkdtemp(prefix="painter-s3-"))
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.variables = KEYS | {"AWS_ENDPOINT_URL": self.endpoint}
        access, secret = KEYS.values()
        identity = {"name": "test", "actions": ["Admin", "Read", "Write", "List"]}
        identity["credentials"] = [{"accessKey": access, "secretKey": secret}]
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = (
            "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false "
            "-master.peers=none -master.volumeSizeLimitMB=256 -volume.max=200 -s3 "
            f"-s3.config=s3.json -s3.port.iceberg=0 -s3.port={self.port} "
            f"-master.port={free_port()} -volume.port={free_port()} -filer.port={free_port()}"
        )
        self.process = subprocess.Popen(
            [weed, *flags.split()],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id=access,
            aws_secret_access_key=secret,
            config=Config(retries={"total_max_attempts": 1}),
        )
        wait_until(lambda: self.client.create_bucket(Bucket="painter"), ignoring=[Exception])
        wait_until(lambda: self.client.put_object(Bucket="painter", Key="up"), ignoring=[Exception])

    def new_prefix(self):
        return f"s3://painter/{uuid.uuid4().hex}"

    def copy_of(self, folder):
        prefix = self.new_prefix()
        for path in folder.rglob("*"):
            if path.is_file():
                key = f"{prefix.removeprefix('s3://painter/')}/{path.relative_to(folder)}"
                self.client.put_object(Bucket="painter", Key=key, Body=path.read_bytes())
        return prefix

    def close(self):
        self.process.kill()  # it takes 30 s to stop politely
        self.process.wait()
        shutil.rmtree(self.folder)
