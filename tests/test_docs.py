"""Runs the examples of each page in order, in an empty directory, against a sandbox.

    sh                    a script; of a transcript, the lines behind `$ `. Or a plain block like one
    sql                   is given to `spile sql`
    python                all of a page make one program, which pytest runs
    toml                  a job, which is run and is also nightly.toml; or connections, which are listed
    LANGUAGE FILE         is saved under that name first, or must be part of that file of the checkout
    sh package            is run by `./dev package test`
    text, json, plain     is output. In these and in all others, each `spile run ...` is run

Systems, servers and directories in the examples are replaced with those of the test.
"""

import json
import os
import re
import subprocess
import sys

import pytest
from doc_blocks import PAGES, ROOT, parse_blocks
from sandbox_fixture import SandboxProcess
from target_helpers.fixtures import for_targets

# `spile sandbox`, `serve` and `ui` would wait for Ctrl-C, and ./dev's long tasks are the steps of CI itself.
PRELUDE = f"""
serve() {{
  exec 3< <(SPILE_SERVE_TOKEN=${{SPILE_SERVE_TOKEN:-token}} exec spile "$@" --flight-port=0 --http-port=0)
  read -r <&3 && kill $! && wait $!
}}
ui() {{
  exec 3< <(exec spile "$@" --no-browser --json)
  read -r <&3 && kill $! && wait $!
}}
spile() {{
  case $1 in
    sandbox) command spile "$@" --control ;;
    serve) serve "$@" ;;
    ui) ui "$@" ;;
    *) command spile "$@" ;;
  esac
}}
dev() {{ if [ "$1" = demo ]; then spile "$@"; else {ROOT}/dev help | grep -q "^  $1 "; fi; }}
"""
SPARK_SETTINGS = "--conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=2"


class ExampleRunner:
    """Runs the examples of one page."""

    def __init__(self, binary, box, database, catalog, directory):
        self.box, self.database, self.catalog, self.directory = box, database, catalog, directory
        connections = directory / "connections.toml"
        connections.write_text(
            f'[prod]\nashost = "127.0.0.1"\ngwserv = {box.port}\nclient = "100"\nuser = "DEMO"\n'
        )
        (directory / "password").write_text(box.password)
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("SAP_", "SPILE_", "XDG_"))},
            **box.env,
            **catalog.env,
            "HOME": str(directory),
            "PATH": f"{binary.parent}:{os.environ['PATH']}",
            "SPILE_SAP": box.url,
            "SPILE_CONNECTIONS_FILE": str(connections),
            "PYTHONPATH": str(ROOT / "build/python"),
            "PYSPARK_PYTHON": sys.executable,
            "PYSPARK_SUBMIT_ARGS": f"--master local[2] {SPARK_SETTINGS} pyspark-shell",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }

    def localize(self, text):
        replacements = {
            r"\b(postgresql|mysql|bigquery)://[^\s'\"]*": self.database.to(),
            r"\biceberg:https://[^\s'\"]*": self.catalog.to(),
            r"\b(s3|gs|az)://": "",
            r"\b(rfc|https?)://[^\s'\"]*example[^\s'\"]*": self.box.url,
            r"(SAP_PASSWD=)\S+": rf"\g<1>{self.box.password}",
            r"%d/sap": "password",
            r"(/etc/spile|/opt/jobs|/var/log|/mnt|%S)/": "",
            r"\{\{ ds \}\}": "2025-12-31",
            r"(?m)^(git clone|cd spile)\b.*": "",
            r"(?m)^(\./)?build/spile ": "spile ",
            r"\./dev ": "dev ",
        }
        for pattern, replacement in replacements.items():
            text = re.sub(pattern, replacement, text)
        assert not re.search(r"://(?!(\w+(:\S*)?@)?127\.0\.0\.1)|\.example\b|odbc:", text), text
        return text

    def run(self, *command, **options):
        options = {"stdin": None if "input" in options else subprocess.DEVNULL, "env": self.env, **options}
        result = subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, timeout=600, **options
        )
        assert result.returncode == 0, f"{command[-1]}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
        return result.stdout

    def shell(self, script):
        self.run("bash", "-euo", "pipefail", "-c", PRELUDE + self.localize(script))

    def save(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text)

    def job(self, name, text):
        """An example may show just one entry."""
        start = (
            ""
            if "version" in text
            else 'version = 1\n[vars]\ncompany = "1000"\n[defaults]\nto = "sqlite:job.db"\n'
        )
        self.save(name, self.localize(start + text))

    def connections(self, text):
        self.save("listed.toml", text)
        env = {**self.env, "SPILE_CONNECTIONS_FILE": "listed.toml"}
        listed = {
            entry["name"]: entry for entry in json.loads(self.run("spile", "connections", "--json", env=env))
        }
        for name in set(re.findall(r"^\[(\w+)\]", text, re.MULTILINE)) - {"defaults"}:
            assert listed[name]["address"] and not listed[name].get("note"), listed

    def control(self, text):
        lines = text.splitlines()
        responses = self.run("spile", "sandbox", "--control", "--port=0", input="\n".join(lines[::2]) + "\n")
        assert responses.splitlines()[1:] == lines[1::2]

    def python(self, texts):
        self.save("test_page.py", self.localize("\n".join(texts)) + "\ndef test_it_ran(): pass\n")
        self.run(sys.executable, "-m", "pytest", "-p", "spile.pytest_plugin", "test_page.py")


def is_job(block):
    is_server_file = block.label == "server.toml"
    return (
        block.language == "toml"
        and not is_server_file
        and re.search(r"^\[+tables\b", block.text, re.MULTILINE)
    )


@for_targets("postgresql")
@pytest.mark.parametrize("target_names", [["postgresql", "iceberg"]], ids=[""])
@pytest.mark.parametrize("page", [page for page in PAGES if parse_blocks(page)], ids=lambda page: page.name)
def test_the_examples_work(page, binary, target, target_names, make_target, tmp_path):
    target.sql("CREATE TABLE open_orders AS SELECT '0000000007' AS vbeln")
    target.sql(
        f"RESET ROLE; DROP SCHEMA IF EXISTS sap CASCADE; CREATE SCHEMA sap AUTHORIZATION {target.name}"
    )
    blocks = [block for block in parse_blocks(page) if block.label != "package"]
    with SandboxProcess(binary, demo_rows=1000) as box:
        runner = ExampleRunner(binary, box, target, make_target("iceberg"), tmp_path)
        for block in reversed(blocks):
            if is_job(block):
                runner.job("nightly.toml", block.text)
            elif block.label and (ROOT / block.label).exists():
                assert block.text in (ROOT / block.label).read_text()
            elif block.label:
                runner.save(block.label, block.text)

        program = []
        for block in blocks:
            if block.text.startswith("$ spile verify"):  # of a copy that the reader has
                runner.shell(block.script.replace("verify", "read", 1) + "\n" + block.script)
            elif block.is_shell:
                runner.shell(block.script)
            elif is_job(block):
                runner.job("example.toml", block.text)
                runner.shell("spile run example.toml")
            elif block.language == "toml" and not block.label:
                runner.connections(block.text)
            elif block.text.startswith('{"do"'):
                runner.control(block.text)
            elif scheduled := re.findall(r'spile run [^"\n]*', block.text):
                runner.shell("\n".join(scheduled))
            elif block.language == "sql":
                runner.run("spile", "sql", runner.localize(block.text))
            elif block.language == "python":
                program.append(block.text)
            else:
                is_output = block.language in ("", "text", "json") and "\nspile " not in block.text
                assert block.label or is_output, f"nothing runs this:\n{block.text}"
        if program:
            runner.python(program)
