import pytest


@pytest.fixture
def sdk(binary, tmp_path):
    """The variables that make Spile load the fake SAP SDK."""
    home = binary.parent / "tests/connections/sdk"
    return {"SAPNWRFC_HOME": str(home), "FAKE_SDK_LOG": str(tmp_path / "sdk.log")}


@pytest.fixture
def assert_reads_table(spile):
    """Checks that a table arrives whole over this connection, and returns the finished command."""

    def check(sap_system, sap, *extra_arguments, env=None, **options):
        named = ["--sap", sap] if sap else []
        result = spile(
            "read",
            "VBAK",
            "--fields",
            "VBELN",
            *named,
            *extra_arguments,
            env=sap_system.env if env is None else env,
            **options,
        )
        assert sorted(result.stdout.split()[1:]) == [row["VBELN"] for row in sap_system.rows("VBAK")]
        return result

    return check
