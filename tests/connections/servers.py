"""Real servers on loopback, each with the same made-up tables.

PostgreSQL and MariaDB are Debian's. Trino and SeaweedFS, which serves S3, are conda-forge's, in the
environment that DESKTOP_AGENT_TEST_SERVERS names.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from desktop_agent.settings import Connection

# With all that an address, a shell or a connection string would take amiss.
PASSWORD = "Plan7ed%41 p@ss/'wörd;&"
VARIABLE = "BOOKS_PASSWORD"
PATIENCE_SECONDS = 240
TABLES = """
CREATE TABLE customers (id integer PRIMARY KEY, name varchar(40), region varchar(10));
CREATE TABLE orders (
    id integer PRIMARY KEY, customer_id integer, placed date, amount decimal(12, 2),
    FOREIGN KEY (customer_id) REFERENCES customers (id)
);
INSERT INTO customers VALUES (1, 'Quillfeather', 'North'), (2, 'Marrowgate', 'South'),
    (3, 'O''Dunmore', 'North');
INSERT INTO orders VALUES (1, 1, DATE '2025-01-15', 1200.10), (2, 2, DATE '2025-01-20', 340.20),
    (3, 1, DATE '2025-02-03', 79.19), (4, 3, DATE '2025-02-27', 5158.38)
"""


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def free_ports(count=1):
    with ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in taken]


def program(name, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
    found = shutil.which(name, path=path)
    assert found, f"{name} is missing. `make test` and `make test-scale` install what they need."
    return found


class Server:
    """`owner` may write, and `reader` may not. Both have `PASSWORD`."""

    def __init__(self, folder):
        self.folder = folder
        (self.port,) = free_ports()
        self.process = None

    @classmethod
    @contextmanager
    def running(cls):
        # Not among pytest's folders, which another user cannot enter.
        with tempfile.TemporaryDirectory(prefix="server-", ignore_cleanup_errors=True) as folder:
            server = cls(Path(folder))
            try:
                server.start()
                yield server
            finally:
                server.stop()

    def connection(self, name="books", user="owner", options=""):
        return Connection(name, self.url(user) + options, VARIABLE)

    def launch(self, *command, **options):
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdout=log, stderr=log, **options
            )

        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
            with suppress(Exception):
                return self.is_ready()

        until(answers)

    def is_ready(self):
        return self.sql("SELECT 1")

    def stop(self):
        if self.process and self.process.poll() is None:
            for each in [*psutil.Process(self.process.pid).children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            self.process.wait()


class PostgreSQL(Server):
    kind = "postgresql"
    slow = "SELECT pg_sleep(200) AS slow_marker"
    endless = "SELECT generate_series(1, 2000000000) AS slow_marker"

    def url(self, user):
        return f"postgresql://{user}@127.0.0.1:{self.port}/books"

    def start(self):
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(program("initdb", *versions)).resolve().parent
        as_user = {}
        if os.geteuid() == 0:
            # Not at the top, since every test loads this module, on Windows too.
            import pwd

            # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        make = [self.programs / "initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "--no-sync"]
        make += ["--locale=C", "--auth-local=trust", "--auth-host=scram-sha-256"]
        certificate = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        certificate += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        certificate += ["-keyout", "data/server.key", "-out", "data/server.crt"]
        for command in (make, certificate):
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **as_user)
        self.authority = self.folder / "data/server.crt"
        settings = ["-h", "127.0.0.1", "-p", self.port, "-k", self.folder, "-F", "-l"]
        self.database = "postgres"
        self.launch(self.programs / "postgres", "-D", "data", *settings, **as_user)
        secret = PASSWORD.replace("'", "''")
        self.sql(
            f"CREATE ROLE owner LOGIN PASSWORD '{secret}'; "
            f"CREATE ROLE reader LOGIN PASSWORD '{secret}'; CREATE DATABASE books OWNER owner"
        )
        self.database = "books"
        self.sql(
            f"REVOKE CREATE ON SCHEMA public FROM PUBLIC; GRANT ALL ON SCHEMA public TO owner; "
            f"SET ROLE owner; {TABLES}; CREATE SEQUENCE tickets; "
            "COMMENT ON COLUMN orders.amount IS 'Net of tax'; "
            "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader"
        )

    def sql(self, text):
        place = ["-h", self.folder, "-p", str(self.port), "-U", "admin", "-d", self.database]
        command = [self.programs / "psql", *place, "-XqAt", "-v", "ON_ERROR_STOP=1"]
        variables = os.environ | {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(command, input=text.encode(), capture_output=True, env=variables)
        assert not done.returncode, done.stderr
        return done.stdout.decode().splitlines()

    def slow_queries(self):
        return self.sql(
            "SELECT pid FROM pg_stat_activity WHERE usename = 'owner' AND state = 'active' "
            "AND query LIKE 'COPY%slow_marker%'"
        )

    def drop(self, session):
        self.sql(f"SELECT pg_terminate_backend({session})")

    def stop(self):
        if self.process and self.process.poll() is None:
            # Its own way, which also frees its shared memory.
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()


class MariaDB(Server):
    kind = "mysql"
    slow = "SELECT sleep(200) AS slow_marker"
    endless = "SELECT seq AS slow_marker FROM seq_1_to_2000000000"

    def url(self, user):
        return f"mysql://{user}@127.0.0.1:{self.port}/books"

    def start(self):
        common = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        common += ["--innodb-log-file-size=4M", *["--user=root"] * (os.geteuid() == 0)]
        make = [program("mariadb-install-db"), *common, "--skip-test-db", "--skip-name-resolve"]
        subprocess.run(
            [*make, "--auth-root-authentication-method=normal"], check=True, capture_output=True
        )
        place = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/s"]
        self.database = None
        # Not UTC, so that a time which is read in the server's zone shows.
        zone = "--default-time-zone=+05:00"
        self.launch(program("mariadbd"), *common, *place, zone, "--skip-name-resolve")
        secret = PASSWORD.replace("'", "''")
        self.sql(
            "CREATE DATABASE books CHARACTER SET utf8mb4; USE books; "
            f"GRANT ALL ON books.* TO owner@'127.0.0.1' IDENTIFIED BY '{secret}'; "
            "GRANT FILE ON *.* TO owner@'127.0.0.1'; "
            f"GRANT SELECT ON books.* TO reader@'127.0.0.1' IDENTIFIED BY '{secret}'; {TABLES}; "
            "CREATE SEQUENCE tickets; "
            "ALTER TABLE orders MODIFY amount decimal(12, 2) COMMENT 'Net of tax'"
        )
        self.database = "books"

    def sql(self, text):
        import pymysql

        many = pymysql.constants.CLIENT.MULTI_STATEMENTS
        place = {"unix_socket": f"{self.folder}/s", "user": "root", "database": self.database}
        with pymysql.connect(**place, autocommit=True, client_flag=many) as connection:
            cursor = connection.cursor()
            cursor.execute(text)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
        return ["|".join(map(str, row)) for row in rows]

    def slow_queries(self):
        return self.sql(
            "SELECT id FROM information_schema.processlist "
            "WHERE user = 'owner' AND info LIKE '%slow_marker%'"
        )

    def drop(self, session):
        self.sql(f"KILL CONNECTION {session}")


def conda_program(name):
    return program(name, Path(os.environ["DESKTOP_AGENT_TEST_SERVERS"], "bin").resolve())


class Trino(Server):
    """It asks for no password, which it would take only over TLS."""

    kind = "trino"
    slow = "SELECT sum(quantity) AS slow_marker FROM tpch.sf1000.lineitem"
    endless = "SELECT orderkey AS slow_marker FROM tpch.sf1000.orders"

    def url(self, user, place="memory/default"):
        return f"trino://{user}@127.0.0.1:{self.port}/{place}"

    def start(self):
        files = {
            "node.properties": "node.environment=test\nnode.bind-ip=127.0.0.1\n"
            "node.internal-address=127.0.0.1",
            "config.properties": "coordinator=true\nnode-scheduler.include-coordinator=true\n"
            f"http-server.http.port={self.port}\ndiscovery.uri=http://127.0.0.1:{self.port}",
            "jvm.config": "-Xmx2G\n-Djdk.attach.allowAttachSelf=true",
            "catalog/tpch.properties": "connector.name=tpch",
            "catalog/memory.properties": "connector.name=memory",
        }
        (self.folder / "etc/catalog").mkdir(parents=True)
        for name, text in files.items():
            (self.folder / "etc" / name).write_text(f"{text}\n")
        launcher = conda_program("trino-server")
        variables = os.environ | {"PATH": f"{Path(launcher).parent}:{os.environ['PATH']}"}
        folders = ["--etc-dir", self.folder / "etc", "--data-dir", self.folder / "data"]
        self.launch("sh", launcher, "run", *folders, env=variables)
        self.sql(re.sub(r" PRIMARY KEY|,\s+FOREIGN KEY.*", "", TABLES))
        self.sql("COMMENT ON COLUMN orders.amount IS 'Net of tax'")

    def is_ready(self):
        return self.sql("SELECT count(*) FROM tpch.tiny.nation")

    def sql(self, text):
        import trino

        place = {"catalog": "memory", "schema": "default", "max_attempts": 1}
        cursor = trino.dbapi.connect("127.0.0.1", self.port, "admin", **place).cursor()
        for statement in text.split(";"):
            rows = cursor.execute(statement).fetchall()
        return ["|".join(map(str, row)) for row in rows]

    def slow_queries(self):
        return self.sql(
            "SELECT query_id FROM system.runtime.queries "
            "WHERE user = 'owner' AND state = 'RUNNING' AND query LIKE '%slow_marker%'"
        )

    def drop(self, session):
        self.sql(f"CALL system.runtime.kill_query('{session}', 'The connection was reset')")


class SeaweedFS(Server):
    kind = "s3"

    def url(self, user, place="lake"):
        return f"s3://{user}@{place}?endpoint=http://127.0.0.1:{self.port}"

    def start(self):
        keys = [{"accessKey": "owner", "secretKey": PASSWORD}]
        who = {"name": "owner", "credentials": keys, "actions": ["Admin", "Read", "List", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [who]}))
        self.port, *others = free_ports(8)
        parts = ("master.port", "volume.port", "filer.port")
        names = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
        self.launch(
            conda_program("weed"),
            *("server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=200", "-volume.max=50", "-s3"),
            *(f"-s3.port={self.port}", "-s3.port.iceberg=0", "-s3.config=s3.json"),
            *(f"-{name}={port}" for name, port in zip(names, others, strict=True)),
        )

    def is_ready(self):
        # An administrator's first upload makes the bucket.
        return self.put("readme.txt", b"Made-up files")

    def put(self, key, content):
        from obstore.store import S3Store

        return S3Store(
            "lake",
            access_key_id="owner",
            secret_access_key=PASSWORD,
            endpoint=f"http://127.0.0.1:{self.port}",
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        ).put(key, content, use_multipart=False)
