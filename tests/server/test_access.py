"""Credentials, and each route out of the published tables."""

import base64
import hashlib
import hmac
import ssl

import flightsql.flightsql_pb2 as messages
import pyarrow as pa
import pytest
from adbc_driver_manager import Error
from flightsql.client import flight_descriptor
from pyarrow import flight
from sandbox_fixture import SandboxProcess
from server.flight_client import FlightClient
from server.server_fixture import TOKEN, ServerProcess, hash_password
from sql_helpers import field
from target_helpers.http_mock import create_certificate

ANNA = {"user": "anna", "password": "pass: wörd"}
BERT = {"user": "bert", "password": "pass: wörd"}
SECRET = "SECRET7"
MASK_KEY = "a key for the hashes"
CONFIG = """
publish = "ZP*, T001"
mask = "PIN=hash"

[users.anna]
password-hash = "{hash}"
publish = ["sap.ZPEOPLE", "north*"]

[users.bert]
password-hash = "{hash}"
administrator = true

[tables.ZPEOPLE]
mask = "NOTE=redact"
exclude = "HIDDEN"

[tables.north]
source = "ZHIDDEN"
where = "REGION = 'N'"

[tables.north_query]
query = "SELECT h.ID, NOTE, PIN FROM sap.ZHIDDEN h JOIN (VALUES ('n')) r(code) ON lower(REGION) = code"
"""


@pytest.fixture(scope="module")
def box(binary):
    with SandboxProcess(binary, demo_rows=10) as started:
        names = ("REGION", "NOTE", "PIN", "HIDDEN")
        fields = [field("ID", "CHAR", 4, key=True), *(field(name, "CHAR", 9) for name in names)]
        for table in ("ZPEOPLE", "ZHIDDEN"):
            started.create(table, fields=fields)
        started.insert("ZPEOPLE", rows=[{"ID": "1", "NOTE": SECRET, "PIN": SECRET, "HIDDEN": SECRET}])
        started.insert(
            "ZHIDDEN",
            rows=[
                {"ID": "1", "REGION": "N", "NOTE": "5", "PIN": SECRET},
                {"ID": "2", "REGION": "S", "NOTE": SECRET},
            ],
        )
        yield started


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("server")
    (path / "local.csv").write_text(f"a\n{SECRET}\n")
    return path


@pytest.fixture(scope="module")
def server(binary, box, directory):
    config = CONFIG.format(hash=hash_password(binary, ANNA["password"] + "\r\n"))
    with ServerProcess(
        binary, directory, box=box, config=config, env={"SPILE_MASK_KEY": MASK_KEY}
    ) as started:
        yield started
    assert SECRET not in started.log_path.read_text()


@pytest.fixture(scope="module")
def anna(server):
    return FlightClient(server, **ANNA)


def encode_basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


WRONG_CREDENTIALS = [
    "",
    "Bearer",
    "Bearer " + TOKEN[:-1],
    "Bearer " + TOKEN + "x",
    TOKEN,
    "Bearer anna:99999999999:" + "0" * 64,
    "Basic !",
    encode_basic("anna", ""),
    encode_basic("nobody", ANNA["password"]),
    encode_basic("token", ANNA["password"]),
    encode_basic("", TOKEN),
]


@pytest.mark.parametrize("authorization", WRONG_CREDENTIALS)
def test_a_wrong_credential_is_rejected(server, authorization):
    options = flight.FlightCallOptions(
        headers=[(b"authorization", authorization.encode())] if authorization else []
    )
    with pytest.raises(flight.FlightUnauthenticatedError):
        flight.FlightClient(server.flight_url).get_flight_info(
            flight_descriptor(messages.CommandGetCatalogs()), options
        )
    assert server.get_page("/metrics", authorization)[0] == 401


def test_each_kind_of_call_needs_a_credential(server):
    client = flight.FlightClient(server.flight_url)
    descriptor = flight_descriptor(messages.CommandStatementQuery(query="SELECT 1"))
    ticket = FlightClient(server).plan("SELECT 1").endpoints[0].ticket
    for call in (
        lambda: client.get_schema(descriptor),
        lambda: client.do_get(ticket).read_all(),
        lambda: client.do_put(descriptor, pa.schema([]))[0].close(),
        lambda: list(client.do_action("CreatePreparedStatement")),
        client.list_actions,
        lambda: list(client.list_flights()),
    ):
        with pytest.raises((flight.FlightError, OSError), match="has no credential"):
            call()
    assert server.get_page("/health", "") == (200, '{"status":"ok"}')


def test_passwords_open_what_the_user_may_read(server, anna):
    assert server.fetch_rows("SELECT ID FROM ZPEOPLE", user="ANNA", password=ANNA["password"]) == [("1",)]
    assert server.list_events("query")[-1]["user"] == "anna"
    assert server.query("FROM T001", **BERT).num_rows > 0
    assert server.query("FROM T001", user="token", password=TOKEN).num_rows > 0
    names = ["north", "north_query", "ZPEOPLE"]
    assert [
        row["table_name"] for row in anna.read_metadata(messages.CommandGetTables(include_schema=True))
    ] == names
    listed = anna.start("SELECT DISTINCT table_name FROM information_schema.columns, north_query").read_all()
    assert set(listed["table_name"].to_pylist()) == set(names)
    assert anna.read_metadata(messages.CommandGetPrimaryKeys(table="T001")) == []
    assert server.get_page("/metrics", encode_basic(**ANNA))[0] == 403
    assert server.get_page("/metrics", encode_basic(**BERT))[0] == 200


UNPUBLISHED = "no published table"
NO_QUERY = "only queries"
REJECTED_FUNCTION = "is not available"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        *[
            (f"FROM {name}", UNPUBLISHED)
            for name in ("T001", "ZHIDDEN", "sap.main.USR02", "NOSUCH", '" ZPEOPLE"')
        ],
        ("SELECT (SELECT max(NOTE) FROM sap.ZHIDDEN) FROM north_query", UNPUBLISHED),
        ("DESCRIBE T001", UNPUBLISHED),
        ("SUMMARIZE ZHIDDEN", UNPUBLISHED),
        ("SELECT HIDDEN FROM ZPEOPLE", "HIDDEN"),
        *[
            (f"FROM {source}", REJECTED_FUNCTION)
            for source in (
                "'local.csv'",
                "read_csv('local.csv')",
                "read_text('server.toml')",
                "read_blob('server.toml')",
                "read_parquet('x.parquet')",
                "glob('*')",
                "read_sheet('local.csv', 'a')",
                "database_query('sqlite:other.db', 'SELECT 1')",
                "query('SELECT 1')",
                "query_table('ZPEOPLE')",
                "duckdb_settings()",
                "pg_catalog.pg_settings",
                "duckdb_extensions()",
                "duckdb_secrets()",
                "duckdb_temporary_files()",
                "enable_logging()",
                "(SELECT current_setting('temp_directory'))",
            )
        ],
        *[
            (statement, NO_QUERY)
            for statement in (
                "ATTACH 'other.duckdb'",
                "ATTACH '' AS other (TYPE sap)",
                "INSTALL httpfs",
                "LOAD json",
                "SET enable_external_access = true",
                "PRAGMA import_database('.')",
                "CALL pragma_version()",
                "COPY ZPEOPLE TO 'out.csv'",
                "EXPORT DATABASE 'out'",
                "CREATE TABLE memory.kept AS FROM ZPEOPLE",
                "CREATE SECRET (TYPE s3)",
                "DELETE FROM ZPEOPLE",
                "EXPLAIN FROM north_query",
                "SELECT 1; COPY ZPEOPLE TO 'out.csv'",
            )
        ],
        ("SELECT 1\0; ATTACH 'other.duckdb'", "NUL"),
    ],
)
def test_a_route_out_is_rejected(anna, box, directory, query, message):
    files = set(directory.iterdir())
    box.reset()
    with pytest.raises(pa.ArrowInvalid, match=message):
        anna.start(query).read_all()
    assert not {call["table"] for call in box.log()} & {"T001", "USR02"}
    assert set(directory.iterdir()) == files


def test_an_update_is_rejected(server):
    with server.connect().cursor() as cursor, pytest.raises(Error, match="only queries"):
        cursor.executemany("SELECT ?", [[1], [2]])


def test_a_filter_sees_only_masked_values(server, box):
    digest = hmac.new(MASK_KEY.encode(), SECRET.encode(), hashlib.sha256).hexdigest()
    assert server.fetch_rows("SELECT NOTE, PIN FROM ZPEOPLE WHERE PIN = ?", [digest]) == [("***", digest)]
    assert server.fetch_rows("SELECT PIN FROM north UNION ALL SELECT PIN FROM north_query") == [(digest,)] * 2
    box.reset()
    for table in ("ZPEOPLE", "north", "north_query"):
        messages = set()
        for value in (SECRET, "no such value"):
            with pytest.raises(Error, match="is masked by hash") as error:
                server.fetch_rows(f"SELECT ID FROM {table} WHERE PIN = '{value}'")
            messages.add(str(error.value))
        assert len(messages) == 1
        for condition in (
            "PIN || '' LIKE 'SEC%'",
            "PIN || '' BETWEEN 'S' AND 'T'",
            f"PIN IN (SELECT sap_keys('{SECRET}'))",
        ):
            assert server.fetch_rows(f"SELECT ID FROM {table} WHERE {condition}") == []
    assert "PIN" not in str([call["condition"] for call in box.log()])


@pytest.mark.parametrize("view", ["north", "north_query"])
@pytest.mark.parametrize(
    "condition",
    [
        "NOTE::INTEGER = 5",
        "CASE WHEN NOTE = '5' THEN true ELSE error(NOTE) END",
        "ID = '2' OR true",
        "strptime(NOTE, '%d') IS NOT NULL",
    ],
)
def test_a_filter_never_meets_rows_outside_a_view(server, view, condition):
    assert server.fetch_rows(f"SELECT ID FROM {view} WHERE {condition}") == [("1",)]


def test_a_result_belongs_to_its_user(server, anna):
    bert = FlightClient(server, **BERT)
    info, statement = bert.plan("FROM T001"), bert.prepare("FROM T001")
    with pytest.raises(pa.ArrowInvalid, match="no such ticket"):
        anna.open(info).read_all()
    command = messages.CommandPreparedStatementQuery(
        prepared_statement_handle=statement.prepared_statement_handle
    )
    with pytest.raises(pa.ArrowInvalid, match="no such prepared statement"):
        anna.get_info(command)
    assert not anna.cancel(info)
    assert bert.open(info).read_all() == bert.open(bert.get_info(command)).read_all()


def test_guessing_passwords_is_slowed_down(start_server):
    server = start_server("--sap=sandbox", "--publish=T001")
    statuses = [server.get_page("/metrics", encode_basic("token", number))[0] for number in range(130)]
    assert set(statuses[:100]) == {401}
    assert 429 in statuses
    assert server.get_metric('spile_rejected_requests_total{reason="rate"}') == statuses.count(429)


def test_tls_protects_both_ports(start_server, tmp_path):
    certificate = create_certificate(tmp_path)
    server = start_server("--sap=sandbox", "--publish=T001", "--tls-certificate", certificate.name)
    trust = {"adbc.flight.sql.client_option.tls_root_certs": certificate.read_text()}
    assert server.query("FROM T001", **trust).num_rows > 0
    assert server.get_page("/metrics", context=ssl.create_default_context(cafile=certificate))[0] == 200
    plain = flight.FlightClient(server.flight_url.replace("+tls", ""))
    with pytest.raises(flight.FlightUnavailableError):
        plain.list_actions()
