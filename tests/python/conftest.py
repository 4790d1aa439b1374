import subprocess
import sys
import time
from pathlib import Path

import pytest
import spile


@pytest.fixture(scope="module")
def demo():
    """A sandbox that no test writes to."""
    with spile.sandbox(demo_rows=3000) as box:
        yield box


@pytest.fixture
def sap(demo):
    with demo.connect() as system:
        yield system


@pytest.fixture
def box():
    with spile.sandbox(demo_rows=3000) as box:
        yield box


@pytest.fixture
def wait_until():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def start_python():
    """Runs a script in a process of its own."""
    started = []

    def start(script, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-c", script], **{**pipes, **options}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    """All Spark sessions share one JVM, which reads its logging configuration only once."""
    import pyspark

    logs = tmp_path_factory.mktemp("spark")
    home = logs / "home"  # executors put their logs below it
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (home / "conf").mkdir()
    (home / "conf" / "log4j2.properties").write_text(
        "rootLogger.level = info\nrootLogger.appenderRef.file.ref = file\n"
        f"appender.file.type = File\nappender.file.name = file\nappender.file.fileName = {logs}/all.log\n"
    )
    return logs


@pytest.fixture(scope="module")
def spark(logs):
    """Two executor processes on loopback."""
    import spile.spark
    from pyspark.sql import SparkSession

    variables = {
        "SPARK_HOME": str(logs / "home"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": str(Path(spile.__file__).parent.parent),
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # starts in half the time
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.master.rest.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.dir": str(logs),
            "spark.sql.warehouse.dir": str(logs / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        session = SparkSession.builder.master("local-cluster[2,2,1024]").config(map=settings).getOrCreate()
        spile.spark.register(session)
        yield session
        session.stop()
