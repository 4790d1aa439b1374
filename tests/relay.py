"""A TCP relay on loopback that records, and may alter, what passes between Spile and a sandbox."""

import contextlib
import select
import socket
import socketserver
import threading


@contextlib.contextmanager
def serve_connections(handle, host="127.0.0.1"):
    """Calls `handle(socket)` on a thread for each connection, and yields the port."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(ConnectionError):
                handle(self.request)

    with socketserver.ThreadingTCPServer((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def receive_chunk(source):
    return source.recv(1 << 16)


def receive_ni_frame(source):
    prefix = source.recv(4, socket.MSG_WAITALL)
    return prefix + source.recv(int.from_bytes(prefix), socket.MSG_WAITALL)


@contextlib.contextmanager
def relay_to(port, alter_reply=bytes, alter_request=bytes, receive=receive_chunk, host="127.0.0.1"):
    """Yields the relay's port and a list of all data that it has received from either side."""
    recorded = []

    def forward(client):
        with socket.create_connection(("127.0.0.1", port)) as server:
            routes = {client: (server, alter_request), server: (client, alter_reply)}
            for end in routes:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := receive(source := select.select(routes, [], [])[0][0]):
                recorded.append(data)
                destination, alter = routes[source]
                destination.sendall(alter(data))

    with serve_connections(forward, host) as relay_port:
        yield relay_port, recorded


def flip_last_bit(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def find_cleartext(recorded, texts):
    """Those of `texts` that occur in the recorded data, in UTF-8 or UTF-16."""
    data = b"".join(recorded)
    return [text for text in texts if text.encode() in data or text.encode("utf-16le") in data]
