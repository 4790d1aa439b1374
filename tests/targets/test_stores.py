"""The calls that every store has, also when requests fail. Other clients read what they write."""

import random
import threading
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest
from target_helpers.fixtures import for_targets
from target_helpers.http_mock import DISCONNECT, HttpMock, Response
from target_helpers.rows import make_pairs
from target_helpers.servers import HOST
from target_helpers.stores import call_store

BUCKETS = ["s3:t/", "gs:t/", "az:t/"]
PART_BYTES = 10 << 20
LONG_RETRIES = {"SPILE_HTTP_RETRY_SECONDS": 600}


def make_address(target, path, port=None):
    if not target.server:
        return f"{target.base}/{path}"
    endpoint = f"http://{HOST}:{port or target.server.port}"
    return f"{target.scheme}{target.base}/{urllib.parse.quote(path)}?endpoint={endpoint}"


def list_files(target, directory, **options):
    lines = call_store("list", make_address(target, directory), **options).splitlines()
    return [(path, int(size), int(modified)) for path, size, modified in (line.split("\t") for line in lines)]


def intercept(target, respond=lambda _: None):
    return HttpMock(respond, target.server.port)


@for_targets("t/", *BUCKETS)
def test_files_are_listed_read_and_removed(target):
    names = ["d/a b+c=%2F&ä#?.x", "d/b/nested", "d/c", "d2/other"]
    start = int(time.time())
    for index, name in enumerate(names):
        call_store("write", make_address(target, name), b"0123456789"[: 3 * index])
    assert target.list_files() == names

    files = list_files(target, "d", recursive=True)
    assert [(f"d/{path}", size) for path, size, _ in files] == list(zip(names, [0, 3, 6], strict=False))
    assert all(start - 1 <= modified <= time.time() + 1 for *_, modified in files)
    assert list_files(target, "d") == [files[0], files[2]]
    assert list_files(target, "d", recursive=True, start_after="b/nested") == files[2:]
    assert list_files(target, "missing") == []

    assert call_store("read", make_address(target, "d/c"), offset=2, count=4) == "2345"
    message = call_store("read", make_address(target, "d/c"), status=8, offset=2, count=5)
    assert "d/c: 5 bytes at offset 2 are outside its 6 bytes" in message
    assert call_store("read", make_address(target, names[0]), offset=0, count=0) == ""
    assert call_store("read", make_address(target, "d/missing"), offset=0, count=1) == "missing"
    for _ in range(2):
        assert call_store("remove", make_address(target, names[0])) == "true"
    assert target.list_files() == names[1:]


@for_targets("t/", *BUCKETS)
def test_one_of_several_exclusive_writers_wins(target):
    def create(index):
        return call_store("create_exclusive", make_address(target, "log/0.json"), b"%d" % index)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(create, range(4)))
    assert sorted(results) == ["false", "false", "false", "true"]
    winner = results.index("true")
    assert create(winner) == "false"
    assert (target.list_files(), target.read_file("log/0.json")) == (["log/0.json"], b"%d" % winner)


@for_targets(*BUCKETS)
def test_an_exclusive_write_recognizes_its_object_after_a_lost_response(target):
    def lose_first_response(request):
        if len(mock.requests) == 1:
            mock.forward(request)
            return DISCONNECT

    for content, expected in ((b"first", "true"), (b"second", "false")):
        with intercept(target, lose_first_response) as mock:
            assert call_store("create_exclusive", make_address(target, "0", mock.port), content) == expected
    assert target.read_file("0") == b"first"


@for_targets("s3:t/")
def test_an_exclusive_write_is_repeated_after_a_race_in_s3(target):
    responses = iter([Response(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")])
    with intercept(target, lambda _: next(responses, None)) as mock:
        assert call_store("create_exclusive", make_address(target, "0", mock.port), b"x") == "true"
    assert target.read_file("0") == b"x"


@for_targets(*BUCKETS)
def test_a_read_of_known_size_is_one_request(target):
    call_store("write", make_address(target, "f"), b"0123456789")
    with intercept(target) as mock:
        assert call_store("read", make_address(target, "f", mock.port), bytes=10, offset=3, count=4) == "3456"
    assert [(request.method, request.headers["Range"]) for request in mock.requests] == [("GET", "bytes=3-6")]


@for_targets("s3:t/")
def test_reads_of_one_object_overlap(target):
    def wait_for_all_reads(request):
        if "Range" in request.headers:
            barrier.wait(timeout=100)

    barrier = threading.Barrier(4)
    call_store("write", make_address(target, "f"), b"0123")
    with intercept(target, wait_for_all_reads) as mock:
        assert call_store("read_concurrently", make_address(target, "f", mock.port)) == "0123"


@for_targets(*BUCKETS)
def test_a_read_fails_if_the_object_was_replaced_since_it_was_opened(target):
    def replace_object(request):
        if "Range" in request.headers:
            call_store("write", make_address(target, "f"), b"new")

    call_store("write", make_address(target, "f"), b"old")
    with intercept(target, replace_object) as mock:
        message = call_store("read", make_address(target, "f", mock.port), status=8, offset=0, count=3)
    assert "another writer" in message


@for_targets(*BUCKETS)
def test_a_large_object_survives_a_lost_response_to_each_request(target):
    content = random.Random(1).randbytes(2 * PART_BYTES + 1)
    seen = set()

    def lose_first_responses(request):
        identity = (request.method, request.url, request.headers["Content-Range"])
        if identity in seen or request.method == "HEAD":
            return None
        seen.add(identity)
        mock.forward(request)
        return DISCONNECT

    with intercept(target, lose_first_responses) as mock:
        call_store("write", make_address(target, "f", mock.port), content, env=LONG_RETRIES)
    assert max(len(request.body) for request in mock.requests) == PART_BYTES
    assert target.list_files() == ["f"]
    assert target.read_file("f") == content


@for_targets(*BUCKETS)
def test_a_rejected_part_leaves_the_old_object(target):
    call_store("write", make_address(target, "f"), b"old")
    with intercept(
        target, lambda request: Response(403) if len(request.body) == PART_BYTES else None
    ) as mock:
        assert "403" in call_store("write", make_address(target, "f", mock.port), bytes(PART_BYTES + 1), 8)
    assert (target.list_files(), target.read_file("f")) == (["f"], b"old")
    assert target.scheme != "s3://" or target.name not in target.server.uploads()


def test_five_tebibytes_fit_into_the_parts_that_s3_allows():
    def plan_parts(size):
        return list(
            map(int, call_store("plan_parts", f"s3://bucket/f?endpoint=http://{HOST}", bytes=size).split())
        )

    sizes = plan_parts(5 << 40)
    assert (len(sizes) <= 10_000, max(sizes) <= 5 << 30, min(sizes)) == (True, True, PART_BYTES)
    assert set(plan_parts(48 << 30)) == {PART_BYTES}


@for_targets("s3:t/")
def test_s3_may_report_a_failure_with_status_200(target):
    def fail_completion(request):
        if request.method == "POST" and "uploadId" in request.query:
            return Response(200, "<Error><Code>InternalError</Code></Error>")

    with intercept(target, fail_completion) as mock:
        address = make_address(target, "f", mock.port)
        message = call_store("write", address, bytes(PART_BYTES + 1), 8, {"SPILE_HTTP_RETRY_SECONDS": 0})
    assert "InternalError" in message
    assert target.list_files() == []


@for_targets("gs:t/")
def test_google_may_acknowledge_only_a_part_of_a_request(target):
    def store_half(request):
        if request.headers["Content-Range"] == f"bytes 0-{PART_BYTES - 1}/*":
            request.body = request.body[: PART_BYTES // 2]
            request.headers.replace_header("Content-Range", f"bytes 0-{len(request.body) - 1}/*")
            request.headers.replace_header("Content-Length", str(len(request.body)))

    content = random.Random(1).randbytes(PART_BYTES + 1)
    with intercept(target, store_half) as mock:
        call_store("write", make_address(target, "f", mock.port), content)
    assert target.read_file("f") == content


S3_PAGE = (
    "<ListBucketResult><IsTruncated>{more}</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    "<Contents><Key>d/{name}</Key><Size>1</Size><LastModified>2026-01-02T03:04:05.678Z</LastModified></Contents>"
    "</ListBucketResult>"
)
GOOGLE_PAGE = (
    '{{"nextPageToken": "{token}", '
    '"items": [{{"name": "d/{name}", "size": "1", "updated": "2026-01-02T03:04:05.678Z"}}]}}'
)
AZURE_PAGE = (
    "<EnumerationResults><Blobs><Blob><Name>d/{name}</Name><Properties><Content-Length>1</Content-Length>"
    "<Last-Modified>Fri, 02 Jan 2026 03:04:05 GMT</Last-Modified></Properties></Blob>"
    "<Blob><Name>d/directory</Name><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob></Blobs>"
    "<NextMarker>{token}</NextMarker></EnumerationResults>"
)


@pytest.mark.parametrize(
    ("scheme", "page", "parameter"),
    [
        ("s3://", S3_PAGE, "continuation-token"),
        ("gs://", GOOGLE_PAGE, "pageToken"),
        ("az://account@", AZURE_PAGE, "marker"),
    ],
    ids=["s3", "gs", "az"],
)
def test_a_listing_has_all_pages_and_no_directory_markers(scheme, page, parameter):
    pages = {None: ("b", "1+/="), "1+/=": ("marker/", "2"), "2": ("a", "")}

    def respond(request):
        name, token = pages[request.query.get(parameter)]
        return Response(body=page.format(name=name, token=token, more=str(bool(token)).lower()))

    with HttpMock(respond) as mock:
        listing = call_store("list", f"{scheme}bucket/d?endpoint={mock.url}", recursive=True)
    assert listing == "a\t1\t1767323045\nb\t1\t1767323045\n"


def test_stale_uploads_are_aborted_on_every_page():
    def respond(request):
        if request.method == "DELETE":
            return Response(delete_status, "<Error><Code>Reason</Code></Error>")
        page = int(request.query.get("upload-id-marker", 0)) + 1
        uploads = "".join(
            f"<Upload><Key>d/{key}</Key><UploadId>{page}</UploadId></Upload>" for key in ("f.own", "f.other")
        )
        markers = f"<NextKeyMarker>d/f</NextKeyMarker><NextUploadIdMarker>{page}</NextUploadIdMarker>"
        return Response(body=f"<Result><IsTruncated>{page < 2}</IsTruncated>{markers}{uploads}</Result>")

    with HttpMock(respond) as mock:
        delete_status = 404
        call_store("abort_stale_uploads", f"s3://bucket/d/?endpoint={mock.url}")
        deleted = [request.url for request in mock.requests if request.method == "DELETE"]
        assert deleted == [f"/bucket/d/f.own?uploadId={page}" for page in (1, 2)]
        delete_status = 400
        assert "Reason" in call_store("abort_stale_uploads", f"s3://bucket/d/?endpoint={mock.url}", status=8)


@for_targets(*BUCKETS)
def test_a_dataset_needs_only_rights_on_its_own_objects(target):
    def enforce_policy(request):
        """As S3 does, it denies the HEAD of a missing object to a user who may list only a prefix."""
        names_own_path = f"{target.name}/t/" in urllib.parse.unquote(request.url)
        is_denied = not names_own_path or "uploads" in request.query
        if request.method == "HEAD" and target.scheme == "s3://":
            is_denied = mock.forward(request).status == 404
        return Response(403, "<Error><Code>AccessDenied</Code></Error>") if is_denied else None

    with intercept(target, enforce_policy) as mock:
        call_store("check", target.to(mock.port))
        for value in ("old", "new"):
            target.load(make_pairs([("a", value)]), port=mock.port)
    assert (target.rows(), target.list_leftover_files()) == ([("a", "new")], [])
    assert all(f"{target.name}/t/" in urllib.parse.unquote(request.url) for request in mock.requests)
    written = [request for request in mock.requests if request.method in ("PUT", "POST")]
    assert not any(request.query.get("name", request.path).endswith("/") for request in written)


@for_targets(*BUCKETS)
def test_a_check_finds_a_missing_bucket(target):
    assert "bucket or container exists" in call_store(
        "check", target.to().replace("bucket/", "missing/"), status=8
    )


@for_targets("s3:t/", "az:t/")
def test_wrong_credentials_are_not_retried(target):
    wrong = {"AWS_SECRET_ACCESS_KEY": "d3Jvbmcta2V5", "AZURE_STORAGE_KEY": "d3Jvbmcta2V5", **LONG_RETRIES}
    with intercept(target) as mock:
        message = call_store("write", make_address(target, "f", mock.port), b"x", 8, wrong)
    assert len(mock.requests) == 1
    assert "403" in message
    assert "; check the " in message
    assert "d3Jvbmcta2V5" not in message


@for_targets("s3:t/")
def test_an_outage_is_retried_for_longer_than_an_unknown_server(target):
    """The outage outlasts the 2 seconds that a server gets for its first response."""
    responses = iter([Response(503, headers={"Retry-After": 3}), DISCONNECT, DISCONNECT, Response(429)])

    def write(mock, name, status):
        return call_store("write", make_address(target, name, mock.port), b"x", status, LONG_RETRIES)

    with (
        intercept(target, lambda _: next(responses, None)) as recovering,
        HttpMock(lambda _: DISCONNECT) as unreachable,
        ThreadPoolExecutor() as pool,
    ):
        failure = pool.submit(write, unreachable, "lost", 8)
        write(recovering, "f", 0)
        assert "check the endpoint" in failure.result()
    assert target.list_files() == ["f"]


def test_the_retry_timeout_is_a_setting():
    with HttpMock(lambda _: Response(503)) as mock:
        address = f"gs://bucket/f?endpoint={mock.url}"
        for value, status in (("0", 8), ("10m", 2)):
            variables = {"SPILE_HTTP_RETRY_SECONDS": value}
            assert "SPILE_HTTP_RETRY_SECONDS" in call_store("write", address, b"x", status, variables)
    assert len(mock.requests) == 1


def test_s3_objects_request_kms_encryption():
    def accept_upload(request):
        kind = "Complete" if "uploadId" in request.query else "Initiate"
        return Response(
            body=f"<{kind}MultipartUploadResult><UploadId>1</UploadId></{kind}MultipartUploadResult>"
        )

    with HttpMock(accept_upload) as mock:
        for size in (1, PART_BYTES + 1):
            call_store("write", f"s3://bucket/f?endpoint={mock.url}&kms-key=alias/lake", bytes(size))
    prefix = "x-amz-server-side-encryption"
    headers = [
        (request.headers[prefix], request.headers[f"{prefix}-aws-kms-key-id"]) for request in mock.requests
    ]
    # The parts and the completion must not repeat them.
    assert headers == [("aws:kms", "alias/lake")] * 2 + [(None, None)] * 3


def test_google_objects_request_kms_encryption():
    with HttpMock(lambda _: Response()) as mock:
        call_store("write", f"gs://bucket/f?endpoint={mock.url}&kms-key=projects/p/cryptoKeys/k")
    assert [request.query["kmsKeyName"] for request in mock.requests] == ["projects/p/cryptoKeys/k"]
