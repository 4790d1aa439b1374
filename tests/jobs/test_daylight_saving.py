"""A system in central Europe, where summer time lasts from 29 March to 25 October 2026, each at 01:00 UTC."""

import http.client
import re
import threading
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TO = "t.csv"


def is_dst(utc):
    return datetime(utc.year, 3, 29, 1) <= utc < datetime(utc.year, 10, 25, 1)


class DstProxy(ThreadingHTTPServer):
    """A proxy that simulates daylight saving time: it advances the sandbox's clock and sets RFCDAYST."""

    def __init__(self, workspace):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.workspace, self.is_dst_active = workspace, False
        workspace.env["SPILE_SAP"] = f"http://DEMO@127.0.0.1:{self.server_port}?client=100"
        workspace.create_table("ZT", "ID NUMC 1 key; D DATS 8; T TIMS 6; STAMP DEC 15 data_element=TIMESTAMP")

    def read(self, time, **options):
        utc = datetime.fromisoformat(time)
        self.is_dst_active = is_dst(utc)
        self.workspace.sandbox.clock(utc=f"{utc + timedelta(hours=self.is_dst_active):%Y%m%d%H%M%S}")
        return self.workspace.read(to=TO, **options)

    def write(self, number, time):
        utc = datetime.fromisoformat(time)
        local = utc + timedelta(hours=1 + is_dst(utc))
        row = {"ID": number, "D": f"{local:%Y%m%d}", "T": f"{local:%H%M%S}", "STAMP": f"{utc:%Y%m%d%H%M%S}"}
        self.workspace.sandbox.insert("ZT", rows=[row])

    def fetch_copy_rows(self):
        return sorted(line[0] for line in (self.workspace.directory / TO).read_text().split()[1:])


class ProxyHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        sandbox = self.server.workspace.sandbox
        connection = http.client.HTTPConnection(sandbox.host, sandbox.http_port)
        headers = {name: value for name, value in self.headers.items() if name != "Accept-Encoding"}
        connection.request("POST", self.path, self.rfile.read(int(self.headers["Content-Length"])), headers)
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        if self.server.is_dst_active:
            body = re.sub(rb"<RFCDAYST(/>|></RFCDAYST>)", b"<RFCDAYST>X</RFCDAYST>", body)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.headers["Content-Type"])
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def start_dst_proxy(open_workspace):
    def start(**settings):
        servers.append(DstProxy(open_workspace(http_port=0, **settings)))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        return servers[-1]

    servers = []
    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("field", "zone", "denied"),
    [
        ("D+T", "system", None),
        ("D+T", "system", "RFC_SYSTEM_INFO"),
        ("D+T", "any", None),
        ("STAMP", "any", None),
    ],
)
@pytest.mark.parametrize(
    ("first", "written", "second"),
    [
        pytest.param("2026-03-29 01:10", "2026-03-29 00:45", "2026-03-29 02:00", id="commit after the jump"),
        pytest.param("2026-07-01 12:00", "2026-07-01 11:30", "2026-07-01 13:00", id="summer"),
        pytest.param("2026-10-25 00:55", "2026-10-25 01:05", "2026-10-25 01:10", id="the hour repeats"),
        pytest.param("2026-10-25 00:55", "2026-10-25 01:05", "2027-06-01 00:00", id="a whole winter"),
    ],
)
def test_no_change_is_missed(start_dst_proxy, field, zone, denied, first, written, second):
    system = start_dst_proxy(deny_functions=denied)
    system.read(first, changed_by=field, change_zone=zone)
    system.write(1, "2026-01-01 00:00")
    system.write(2, written)
    report = system.read(second, changed_by=field, change_zone=zone)
    # Without the zone, a clock that has gone back cannot be told from one that was wrong.
    assert system.fetch_copy_rows() == (["2"] if report["incremental"] else ["1", "2"])
    assert report["incremental"] or denied


@pytest.mark.parametrize("field", ["D", "STAMP"])
@pytest.mark.parametrize("day", ["2026-03-29", "2026-10-25"])
def test_windows_cover_the_short_and_the_long_day(start_dst_proxy, field, day):
    system = start_dst_proxy()
    system.workspace.env["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
    midnight = datetime.fromisoformat(day)
    for number, hours in enumerate([-2.5, -1.5, -0.5, 0.5, 1.5, 21.5, 22.5, 23.5, 24.5]):
        system.write(number, str(midnight + timedelta(hours=hours)))
    days = {"today": day, "from_": "yesterday", "until": "tomorrow", "step": "day"}
    report = system.read(day, window=field, **days)
    assert (report["rows"], report["windows"], len(system.fetch_copy_rows())) == (9, 3, 9)
