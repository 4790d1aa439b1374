"""A loopback TCP proxy that disconnects at a chosen chunk."""

import contextlib
import socket
import threading

from .servers import HOST


class FaultProxy:
    """Counts the chunks that clients send. At chunk `cut_at` it calls `on_cut` and disconnects."""

    def __init__(self, port, cut_at=None, on_cut=lambda: None):
        self.server_port, self.cut_at, self.on_cut = port, cut_at, on_cut
        self.chunk_count = 0
        self.cut = False
        self.sockets = [socket.create_server((HOST, 0))]
        self.port = self.sockets[0].getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self.sockets[0].accept()[0]
                server = socket.create_connection((HOST, self.server_port))
                self.sockets += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.forward, args=ends, daemon=True).start()

    def forward(self, source, sink, is_counted):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                self.chunk_count += is_counted
                if is_counted and self.chunk_count == self.cut_at:
                    self.cut = True
                    self.on_cut()
                    return self.shutdown_sockets()
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def shutdown_sockets(self):
        for connection in self.sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.shutdown_sockets()
        for connection in self.sockets:
            connection.close()
