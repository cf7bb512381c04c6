"""The kinds of connection. Each has a driver and a lock file of the same name."""

from msgspec import Struct


class Kind(Struct, frozen=True):
    title: str
    example: str
    # What its driver's lock is made of.
    libraries: tuple[str, ...]
    # sqlglot's name for its SQL. Empty for storage.
    dialect: str
    port: int = 0
    other_schemes: tuple[str, ...] = ()
    # What the address's path holds.
    path: tuple[str, ...] = ("database",)
    options: tuple[str, ...] = ()
    # The parts, and the options, that an address must have.
    needs: tuple[str, ...] = ("user", "database")
    # A hosted service, which is only ever reached with verified TLS.
    is_hosted: bool = False


KINDS = {
    "postgresql": Kind(
        "PostgreSQL",
        "postgresql://USER@HOST:5432/DATABASE",
        ("adbc-driver-postgresql",),
        "postgres",
        5432,
        ("postgres",),
    ),
    "mysql": Kind(
        "MySQL or MariaDB",
        "mysql://USER@HOST:3306/DATABASE",
        ("pymysql",),
        "mysql",
        3306,
        ("mariadb",),
        needs=("user",),
    ),
    "trino": Kind(
        "Trino",
        "trino://USER@HOST:443/CATALOG/SCHEMA",
        ("trino",),
        "trino",
        443,
        path=("catalog", "schema"),
        needs=("user", "catalog"),
    ),
    "s3": Kind(
        "S3 storage",
        "s3://ACCESS_KEY@BUCKET/FOLDER?region=REGION",
        ("obstore",),
        "",
        path=(),
        options=("endpoint", "region"),
        needs=(),
    ),
    "sqlserver": Kind(
        "SQL Server",
        "sqlserver://USER@HOST:1433/DATABASE",
        ("mssql-python",),
        "tsql",
        1433,
        ("mssql",),
        options=("instance",),
        needs=("database",),
    ),
    "snowflake": Kind(
        "Snowflake",
        "snowflake://USER@ACCOUNT/DATABASE/SCHEMA?warehouse=WAREHOUSE",
        ("snowflake-connector-python",),
        "snowflake",
        path=("database", "schema"),
        options=("warehouse", "role"),
        is_hosted=True,
    ),
    "bigquery": Kind(
        "BigQuery",
        "bigquery://PROJECT/DATASET?keyfile=FILE",
        ("google-cloud-bigquery",),
        "bigquery",
        path=("dataset",),
        options=("keyfile", "location", "max_gb"),
        needs=("dataset", "keyfile"),
        is_hosted=True,
    ),
    "databricks": Kind(
        "Databricks",
        "databricks://HOST/CATALOG/SCHEMA?http_path=PATH",
        ("databricks-sql-connector",),
        "databricks",
        path=("catalog", "schema"),
        options=("http_path",),
        needs=("catalog", "http_path"),
        is_hosted=True,
    ),
}
BY_SCHEME = {scheme: name for name, kind in KINDS.items() for scheme in (name, *kind.other_schemes)}
