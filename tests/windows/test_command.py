"""Connections, the console and the web page of spile.exe."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import termios

import pytest
from jobs.helpers import wait_until
from sandbox_fixture import SandboxProcess
from ui.ui_fixture import UiProcess


def assert_reads_table(workspace, box, sap, **options):
    output = workspace.run_spile("read", "VBAK", sap=sap, fields="VBELN", **options).stdout
    assert sorted(output.split()[1:]) == [row["VBELN"] for row in box.rows("VBAK")]


@pytest.fixture
def windows_sandbox(windows_binary, tmp_path):
    with SandboxProcess(
        windows_binary, demo_rows=300, http_port=0, https_port=0, certificates=tmp_path
    ) as box:
        yield box


def test_the_sandbox_serves_both_systems_over_each_transport(workspace, windows_sandbox, binary):
    box = windows_sandbox
    urls = [box.url, box.http_url, *(f"{url}&ca_file=sandbox-ca.pem" for url in (box.https_url, box.wss_url))]
    for client in (workspace.binary, binary):
        workspace.binary = client
        for url in urls:
            assert_reads_table(workspace, box, url)


@pytest.mark.parametrize("url_name", ["https_url", "wss_url"])
def test_the_certificate_store_decides_on_trust(workspace, python, start_sandbox, tmp_path, url_name):
    box = start_sandbox(https_port=0, certificates=tmp_path)
    for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
        workspace.env.pop(name, None)
    assert "ca_file" in workspace.get_error_output("read", "VBAK", sap=getattr(box, url_name), status=3)
    assert box.counters()["logons"] == 0
    script = """
import base64, ctypes, pathlib, ssl
assert ssl.enum_certificates("ROOT")
certificate = base64.b64decode("".join(pathlib.Path("sandbox-ca.pem").read_text().splitlines()[1:-1]))
crypt = ctypes.windll.crypt32
crypt.CertOpenStore.restype = ctypes.c_void_p
system_provider, local_machine, always = 10, 0x20000, 4
store = ctypes.c_void_p(crypt.CertOpenStore(system_provider, 0, None, local_machine, "Root"))
assert crypt.CertAddEncodedCertificateToStore(store, 1, certificate, len(certificate), always, None)
crypt.CertCloseStore(store, 0)
"""
    python.run_spile("-c", script)
    assert_reads_table(workspace, box, getattr(box, url_name))


def test_a_client_certificate_in_pem_files_logs_on(workspace, start_sandbox, tmp_path):
    box = start_sandbox(https_port=0, certificates=tmp_path, client_certificates=True)
    del workspace.env["SAP_PASSWD"]
    files = "&ca_file=sandbox-ca.pem&cert_file=sandbox-client.pem&key_file=sandbox-client.key"
    assert_reads_table(workspace, box, box.wss_url.replace("DEMO@", "") + files)


def test_snc_uses_kerberos_for_windows(workspace, start_snc_sandbox, realm, environments):
    box = start_snc_sandbox()
    workspace.env |= realm.env | {"SNC_LIB_64": f"Z:{environments}/win64/Library/bin/gssapi64.dll"}
    del workspace.env["SAP_PASSWD"]
    url = re.sub(r"&snc_lib=[^&]*", "", box.snc_url)
    assert_reads_table(workspace, box, url)
    assert "SNC" in workspace.run_spile("doctor", sap=url).stdout


def test_connections_are_found_in_appdata(workspace, sandbox, wine_prefix):
    (roaming,) = wine_prefix.glob("drive_c/users/*/AppData/Roaming")
    try:
        (roaming / "SAP/Common").mkdir(parents=True)
        (roaming / "SAP/Common/SAPUILandscape.xml").write_text(
            '<Landscape><Services><Service type="SAPGUI" name="Qualität" systemid="Q01" mode="1" '
            'server="sap.example:3200"/></Services></Landscape>'
        )
        (roaming / "spile").mkdir()
        (roaming / "spile/connections.toml").write_text(
            f"[prd]\nurl = '{sandbox.url}'\npassword-command = 'echo {sandbox.password}'\n"
        )
        assert "Qualität" in workspace.run_spile("connections").stdout
        del workspace.env["SAP_PASSWD"]
        assert_reads_table(workspace, sandbox, "prd")
    finally:
        for name in ("SAP", "spile"):
            shutil.rmtree(roaming / name, ignore_errors=True)


def test_a_job_runs_its_password_command_in_its_own_directory(workspace, sandbox, tmp_path):
    directory = tmp_path / "jobs & more"
    directory.mkdir()
    (directory / "secret.txt").write_text(sandbox.password)
    (directory / "job.toml").write_text(
        "password-command = 'type secret.txt'\nto = 't.csv'\ntables = ['T001']"
    )
    del workspace.env["SAP_PASSWD"]
    workspace.run_spile("run", "jobs & more\\job.toml")
    assert len((directory / "t.csv").read_text().splitlines()) == 1 + len(sandbox.rows("T001"))


def test_arguments_variables_and_output_are_unicode(workspace):
    workspace.create_documents(3)
    workspace.update_row(2, TEXT="Größe 表 😀")
    workspace.env["TEXT"] = "😀"
    process = workspace.start("read", "ZT", fields="ID,TEXT", where="TEXT = 'Größe 表 ${TEXT}'")
    assert process.stdout.buffer.read() == "ID,TEXT\n000002,Größe 表 😀\n".encode(), process.communicate()
    process.communicate()


def test_the_console_hides_the_password_and_shows_unicode(workspace, sandbox):
    workspace.create_documents(1)
    workspace.update_row(1, TEXT="Größe€")
    del workspace.env["SAP_PASSWD"]
    terminal, console = pty.openpty()
    streams = {"stdin": console, "stdout": console, "stderr": console}
    output = b""

    def read_until(text):
        nonlocal output
        while text.encode() not in output:
            assert select.select([terminal], [], [], 60)[0], output
            output += os.read(terminal, 4096)

    with subprocess.Popen([workspace.binary, "read", "ZT"], env=workspace.env, **streams) as process:
        try:
            read_until("assword")
            output = b""
            # Wine takes over the terminal only once a program reads from it.
            wait_until(lambda: not termios.tcgetattr(console)[3] & termios.ECHO)
            os.write(terminal, sandbox.password.encode() + b"\r")
            read_until("Größe€")
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert sandbox.password.encode() not in output


def test_a_closed_pipe_ends_the_read_quietly(workspace):
    process = workspace.start("read", "VBAP")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "SELECT 1"], "Spile for Windows has no SQL engine"),
        (["serve"], "Spile for Windows has no `spile serve`"),
        (["read", "T001", "--to=mysql://user@127.0.0.1:1/db"], "this target needs libmariadb.dll"),
        (["read", "T001", "--to=s3://bucket/t.csv"], "Spile for Windows has no sign-in library"),
    ],
)
def test_what_the_build_lacks_is_rejected_by_name(workspace, arguments, message):
    workspace.env = {name: value for name, value in workspace.env.items() if not name.startswith("AWS_")}
    workspace.env["AWS_ENDPOINT_URL"] = "http://127.0.0.1:1"
    process = workspace.start(*arguments)
    assert message in process.communicate(timeout=60)[1]
    assert process.returncode != 0


def test_the_web_page_serves_its_files_and_downloads(windows_binary, sandbox, tmp_path):
    with UiProcess(windows_binary, tmp_path, box=sandbox) as ui:
        client = ui.open_api()
        with client.send("GET", "/") as page:
            assert b"/assets/" in page.read()
        content = client.download(system=sandbox.url, table="VBAK", format="csv")
    assert len(content.splitlines()) == 1 + len(sandbox.rows("VBAK"))


@pytest.fixture
def run_powershell(workspace, environments, tmp_path):
    """Returns the output of a script, in which `spile` is spile.exe."""

    def run(script):
        command = [environments / "mingw/bin/pwsh", "-NoProfile", "-NonInteractive", "-Command", script]
        variables = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        variables["PATH"] = f"{workspace.binary.parent}:{os.environ['PATH']}"
        options = {"cwd": tmp_path, "env": workspace.env | variables, "capture_output": True, "text": True}
        result = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=120, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_powershell_runs_the_command_that_the_page_shows(workspace, sandbox, run_powershell, tmp_path):
    texts = ["it's $HOME `x`", "a\u2019; b", "other"]
    workspace.create_documents(3)
    for number, text in enumerate(texts, start=1):
        workspace.update_row(number, TEXT=text)
    literals = ", ".join("'" + text.replace("'", "''") + "'" for text in texts[:2])
    settings = {"where": f"TEXT IN ({literals})", "fields": ["ID", "TEXT"], "to": "a copy.jsonl"}
    with UiProcess(workspace.binary, tmp_path, box=sandbox) as ui:
        plan = ui.open_api().call("POST", "plan", system=sandbox.url, table="ZT", settings=settings)
    run_powershell(plan["command"])
    lines = (tmp_path / "a copy.jsonl").read_text().splitlines()
    assert [json.loads(line)["TEXT"] for line in lines] == texts[:2]


def test_powershell_completes_commands_options_and_choices(workspace, run_powershell, tmp_path):
    (tmp_path / "spile.ps1").write_text(workspace.run_spile("completions", "powershell").stdout)
    script = """
. ./spile.ps1
foreach ($line in 'spile ver', 'spile read VBAP --changed-b', 'spile read VBAP --mode me') {
  (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText -join ' '
}"""
    assert run_powershell(script).splitlines() == ["verify", "--changed-by", "merge"]
