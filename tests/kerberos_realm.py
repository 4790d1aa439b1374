"""A Kerberos realm whose MIT KDC runs on loopback, for SNC."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path
from shutil import which

REALM = "SPILE.TEST"
# Some clients accept only a distinguished name, which is also a valid principal.
SERVER_NAME = "p:CN=SBX"

CONFIGURATION = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
udp_preference_limit = 1
[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  database_name = {directory}/principals
  key_stash_file = {directory}/stash
  kdc_listen = ""
  kdc_tcp_listen = 127.0.0.1:{port}
}}
[logging]
kdc = FILE:{directory}/kdc.log
"""


class Realm:
    """`env` makes a process the user DEMO, and gives it the key of SERVER_NAME."""

    def __init__(self, directory, port):
        self.directory = directory
        # MIT Kerberos is in the build environment, as a dependency of libcurl.
        self.prefix = Path(which("krb5-config")).parent.parent
        self.library = str(self.prefix / "lib/libgssapi_krb5.so.2")
        configuration = directory / "krb5.conf"
        configuration.write_text(CONFIGURATION.format(realm=REALM, port=port, directory=directory))
        self.env = {
            "KRB5_CONFIG": str(configuration),
            "KRB5_KDC_PROFILE": str(configuration),
            "KRB5_KTNAME": str(directory / "keytab"),
            "KRB5CCNAME": f"FILE:{directory}/DEMO.cache",
            "KRB5RCACHEDIR": str(directory),
        }

    def run(self, program, *arguments):
        subprocess.run(
            [self.prefix / program, *arguments],
            env={**os.environ, **self.env},
            check=True,
            capture_output=True,
        )

    def add_principal(self, name):
        self.run("sbin/kadmin.local", "addprinc", "-randkey", name)
        self.run("sbin/kadmin.local", "ktadd", "-k", self.env["KRB5_KTNAME"], name)

    def obtain_ticket(self, user):
        """Returns the variable that selects the new ticket."""
        cache = f"FILE:{self.directory}/{user}.cache"
        self.run("bin/kinit", "-k", "-c", cache, user)
        return {"KRB5CCNAME": cache}


def wait_until_listening(kdc, port):
    while kdc.poll() is None:
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    raise RuntimeError(f"krb5kdc ended with status {kdc.returncode}")


@contextlib.contextmanager
def start_realm(directory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    realm = Realm(directory, port)
    realm.run("sbin/kdb5_util", "create", "-s", "-P", os.urandom(16).hex())
    for name in ("DEMO", SERVER_NAME.removeprefix("p:")):
        realm.add_principal(name)
    with subprocess.Popen(
        [realm.prefix / "sbin/krb5kdc", "-n"], env={**os.environ, **realm.env}, stderr=subprocess.DEVNULL
    ) as kdc:
        try:
            wait_until_listening(kdc, port)
            realm.obtain_ticket("DEMO")
            yield realm
        finally:
            kdc.terminate()
