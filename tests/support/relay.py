"""A loopback relay in front of a test server, which can make that server go away."""

import socket
import threading
from contextlib import contextmanager, suppress


class Relay:
    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open, self._away = set(), False
        self.refused = 0
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def away(self):
        self._away, self.refused = True, 0
        for connection in list(self._open):
            _cut(connection)
        try:
            yield
        finally:
            self._away = False

    def close(self):
        _cut(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self._away:
                    self.refused += 1
                    client.close()
                    continue
                server = socket.create_connection(self._target)
                self._open |= {client, server}
                for pair in ((client, server), (server, client)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                target.sendall(data)
        _cut(target)
        self._open.discard(source)


def _cut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
