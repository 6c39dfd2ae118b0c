import json
import signal
import subprocess

import httpx
import psutil

from tests.support.installation import BIN, Api, family
from tests.support.servers import free_port
from tests.support.studio import artist_folders, query


def test_up_serves_on_loopback_until_ctrl_c(embedded, tmp_path):
    command = [BIN / "painter", "up", "--port", str(free_port()), "--json"]
    process = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        serving = json.loads(process.stdout.readline())
        assert "<html" in httpx.get(serving["ui"], trust_env=False, follow_redirects=True).text
        api = Api(serving["api"])
        api.ended(
            api.submit("ingest-catalog/default", source=artist_folders(tmp_path / "known", [0]))
        )
        started = family(process)
        sockets = [c for p in started[:4] for c in p.net_connections() if c.status == "LISTEN"]
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(60)
    assert status == 0
    assert not [p for p in started if p.is_running() and p.status() != "zombie"]
    assert query(embedded, "SELECT count(*) FROM works") == [(10,)]
