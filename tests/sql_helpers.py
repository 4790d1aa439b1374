"""What the tests of `spile sql` share."""

import csv
import io
import json


class Sql:
    """Runs queries against one sandbox, whose counters are reset before each."""

    def __init__(self, spile, box, directory):
        self.spile, self.box, self.directory = spile, box, directory

    def run(self, query, *arguments, **options):
        self.box.reset()
        env = {**self.box.env, "TZ": "UTC", **options.pop("env", {})}
        return self.spile("sql", query, "--sap", self.box.url, *arguments, env=env, **options)

    def __call__(self, query, *arguments):
        """The rows, as text."""
        report = self.directory / "report.json"
        self.last = self.run(query, "--report", report, *arguments)
        self.report = json.loads(report.read_text())
        return list(csv.reader(io.StringIO(self.last.stdout)))[1:]

    def scan(self, table):
        (found,) = [scan for scan in self.report["scans"] if scan["table"] == table]
        return found


def field(name, type, length=0, decimals=0, **more):
    return {"name": name, "type": type, "length": length, "decimals": decimals, **more}
