import sqlite3
import sys
import traceback
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow as pa
import pytest

import mmdcli
from mmdcli.cli.main import run
from mmdcli.errors import InputError
from mmdcli.sources.postgres import address

ROWS = pa.table({"n": list(range(300)), "x": [i % 17 / 4 for i in range(300)]})


@pytest.fixture(params=["db", "duckdb", "postgres"])
def database(request, store):
    """One that holds ROWS as the table t."""
    return store(request.param, ROWS).removesuffix("#t")


def execute(database, script):
    if database.endswith(".db"):
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(script)
    else:
        library = pytest.importorskip("duckdb" if database.endswith(".duckdb") else "psycopg")
        with library.connect(database) as connection:
            connection.execute(script)


def test_tables_and_queries(database, stored):
    assert stored(database) == stored(f"{database}#T") == ROWS.to_pydict()
    query = (
        "-- two rows\nWITH few AS (select * from t where n < 2) select n * 2 as twice, '#?%s@' as s from few;"
    )
    assert stored(f"{database}#{query}") == {"twice": [0, 2], "s": ["#?%s@"] * 2}


@pytest.mark.parametrize("name", ["order", "select me", 'a"; drop table t; --', "a.b", "100%"])
def test_table_names_are_quoted(database, stored, name):
    quoted = name.replace('"', '""')
    execute(database, f'create view "{quoted}" as select n from t where n < 2')
    assert stored(f"{database}#{name}") == {"n": [0, 1]}


def test_mistakes_are_named(database, stored):
    execute(database, "create table u (y int)")
    for part, message in {
        "": "add #table.* The tables are t, u$",
        "#tt": "no such table.* The tables are t, u$",
        "#select nothing_ from t": "cannot read .*nothing_",
    }.items():
        with pytest.raises(InputError, match=message):
            stored(database + part)


def test_statements_that_write_change_nothing(database, stored, tmp_path):
    before = Path(database).read_bytes() if "://" not in database else None
    for statement in [
        "delete from t",
        "drop table t",
        "select 1; delete from t",
        "select 1; commit; delete from t; commit",
        "with a as (select 1) delete from t returning *",
        "with gone as (delete from t returning *) select * from gone",
        "select * into copied from t",
        f"select 1; copy t to '{tmp_path}/out.csv'",
    ]:
        with pytest.raises(InputError):
            stored(f"{database}#{statement}")
    assert stored(database) == ROWS.to_pydict()
    assert not (tmp_path / "out.csv").exists()
    assert before is None or Path(database).read_bytes() == before


def test_a_database_is_never_replaced_by_the_output(store):
    location = store("db", ROWS)
    path = location.removesuffix("#t")
    for source in (location, f"{path}#select x, '#' as mark from t", location.replace("t.db", "*.db")):
        code, message = run(["refset", "build", source, "-o", path])
        assert (code, "one of the inputs" in message) == (2, True)


def test_a_cell_in_the_database_s_error_can_be_hidden(store):
    query = store("duckdb", pa.table({"s": ["1", "private"]})).replace("#t", "#select s::int from t")
    assert "private" in run(["test", query, query])[1]
    assert "private" not in run(["test", query, query, "--hide-rows"])[1]


def test_a_query_runs_once(database):
    """Were it run for each pass, the passes would meet other rows, and the two ways would differ."""
    shuffled = f"{database}#select x, n % 5 as m from t order by random()"
    result = mmdcli.compare(
        shuffled,
        f"{database}#select x, n % 5 as m from t",
        method="exact",
        estimator="biased",
        permutations=19,
    )
    assert result.mmd2 == pytest.approx(0, abs=1e-12)


def test_sqlite_mixed_types(store, stored):
    path = store("db", ROWS).removesuffix("#t")
    execute(
        path,
        "create table m (n integer, word integer, flag boolean, odd boolean, raw);"
        "insert into m select 1, 1, n % 2, 1, null from t; insert into m values (0.5, 'n/a', null, 2, x'ff')",
    )
    found = stored(f"{path}#m")
    assert {name: values[-2:] for name, values in found.items()} == {
        "n": [1, 0.5],
        "word": ["1", "n/a"],
        "flag": [True, None],
        "odd": ["true", "2"],
        "raw": [None, b"\xff"],
    }
    with pytest.raises(InputError, match=r"'n' is repeated. Rename one with AS"):
        stored(f"{path}#select n, n from t")


def test_sqlite_rows_still_in_the_write_ahead_log(stored, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a?b%20.sqlite")) as writer:
        writer.executescript("pragma journal_mode = wal; create table t (x); insert into t values (1), (2)")
        assert stored(f"{path}#t") == {"x": [1, 2]}


def test_duckdb_installs_no_extension(store, stored):
    path = store("duckdb", ROWS).removesuffix("#t")
    assert stored(f"{path}#select current_setting('autoinstall_known_extensions') as on_") == {"on_": [False]}


@pytest.mark.parametrize("query", ["pivot {}", "select * from (pivot {})"])
def test_duckdb_pivot(store, stored, query):
    path = store("duckdb", pa.table({"k": ["a", "b", "a"], "x": [1, 2, 4]})).removesuffix("#t")
    assert stored(f"{path}#" + query.format("t on k using max(x)")) == {"a": [4], "b": [2]}


def test_duckdb_types_equal_their_csv_export(store, tmp_path):
    path, copy = store("duckdb", ROWS).removesuffix("#t"), tmp_path / "copy.csv"
    execute(
        path,
        f"""create table u as select x, (n % 7)::bignum as big, (n % 5)::tinyint::bit as bits,
        to_months(n % 30) + to_days(n % 3) - to_minutes(n % 2) as wait, ~(n % 3)::uhugeint as huge,
        union_value(a := n % 4) as either, if(n % 2, '24:00', '05:30')::time as clock from t;
        copy u to '{copy}'""",
    )
    result = mmdcli.compare(copy, f"{path}#u", permutations=99)
    assert (result.drift, result.findings, result.overlap) == (False, (), 1)


def test_duckdb_infinity_within_a_struct(store):
    path = store("duckdb", ROWS).removesuffix("#t")
    query = f"{path}#select x, {{'until': ['infinity'::timestamp], 'n': n % 3}} as s from t"
    assert not mmdcli.compare(query, query, permutations=99).drift


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_schemas(store, stored, kind):
    database = store(kind, ROWS).removesuffix("#t")
    execute(database, "create schema other; create table other.u as select n from t where n < 2")
    assert stored(f"{database}#other.u") == {"n": [0, 1]}


def test_postgres_functions_that_write_are_stopped(store, stored):
    database = store("postgres", ROWS).removesuffix("#t")
    execute(database, "create function wipe() returns int language sql as 'delete from t; select 1'")
    with pytest.raises(InputError, match="read-only transaction"):
        stored(f"{database}#select wipe()")
    assert stored(database) == ROWS.to_pydict()


def test_postgres_types(postgres, stored):
    execute(postgres, f"alter database {postgres.rpartition('/')[2]} set DateStyle = German")
    execute(postgres, f"alter database {postgres.rpartition('/')[2]} set IntervalStyle = iso_8601")
    columns = {
        "0.1::real": pa.scalar(0.1, pa.float32()).as_py(),
        "'infinity'::date": date(9999, 12, 31),
        "'infinity'::timestamptz": datetime(9999, 12, 31, tzinfo=UTC),
        "'2024-01-31 23:00+05:30'::timestamptz": datetime(2024, 1, 31, 17, 30, tzinfo=UTC),
        "'0044-03-15 BC'::date": "0044-03-15 BC",
        "'Infinity'::numeric": float("inf"),
        "md5('')::uuid": "d41d8cd9-8f00-b204-e980-0998ecf8427e",
        "array[0.5, null]::real[]": [0.5, None],
        "int4range(1, 3)": "[1,3)",
        "tsrange('2024-01-31', 'infinity')": '["2024-01-31 00:00:00",infinity)',
        "row(1, 'infinity'::timestamp)": "(1,infinity)",
        "'24:00'::time": "24:00:00",
        "'P1Y2M3DT4H'::interval": "1 year 2 mons 3 days 04:00:00",
        "current_setting('application_name')": "mine",
    }
    query = ", ".join(f"{expression} as c{i}" for i, expression in enumerate(columns))
    found = stored(
        f"{postgres}?options=-cTimeZone%3DAsia/Kolkata&fallback_application_name=mine#select {query}"
    )
    assert [values[0] for values in found.values()] == list(columns.values())


@pytest.mark.slow
@pytest.mark.parametrize("secret", ["hush%40hush", "hush#hush?hush@hush"])
def test_the_password_is_in_no_output(store, tmp_path, capsys, secret):
    database = store("postgres", ROWS).removesuffix("#t")
    place, role = database.partition("@")[2], database.rpartition("/")[2]
    password = secret.replace("%40", "@")
    execute(database, f"create role {role} login password '{password}'; grant select on t to {role}")
    uris = [f"postgresql://{role}:{secret}@{place}"]
    uris += [f"postgres://{place}?user={role}&password={secret}"] * ("#" not in secret)
    try:
        for uri in uris:
            saved, said = tmp_path / "t.refset", []
            reports = [
                arg for end in ("json", "html", "md", "xml", "prom") for arg in ("-o", f"{tmp_path}/r.{end}")
            ]
            for code, args in [
                (0, ["refset", "build", f"{uri}#t", "-o", str(saved), "--size", "10"]),
                (0, ["refset", "show", str(saved), "--json"]),
                (0, ["test", f"{uri}#t", f"{uri}#t", "--permutations", "19", *reports]),
                (2, ["test", f"{uri}#t", f"{uri}#select nothing_"]),
                (2, ["test", uri.replace("hush", "hushed") + "#t", f"{uri}#t"]),
                (2, ["test", f"{uri}#t", f"{uri}#t", f"{uri}#t"]),
                (2, ["refset", "show", f"{uri}#t"]),
                (2, [f"{uri}#t"]),
            ]:
                ended, message = run(args)
                assert ended == code, message
                said += [message or "", *capsys.readouterr()]
            with zipfile.ZipFile(saved) as archive:
                said += [archive.read(name).decode("latin-1") for name in archive.namelist()]
            said += [report.read_text() for report in tmp_path.glob("r.*")]
            assert place in "".join(said)
            assert "hush" not in "".join(said)
            saved.unlink()
    finally:
        execute(database, f"drop owned by {role}; drop role {role}")


@pytest.mark.parametrize(
    "rest",
    [
        "me:hush/hush@{host}/db#t",
        "me:hush/x#hush@{host}/db#t",
        "me:12/x#hush@{host}/db#t",
        "me:hush%zz@{host}/db#t",
        "{host}/db?password=hush#hush#t",
        "{host}/db?password=x&hush#t",
        "{host}?password=x@hush#t",
    ],
)
def test_a_malformed_address_is_not_shown(stored, tmp_path, rest):
    uri = "postgresql://" + rest.format(
        host=str(tmp_path).replace("/", "%2F")
    )  # a socket folder with no server
    with pytest.raises(InputError, match="malformed") as caught:
        stored(uri)
    assert "hush" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("postgresql+psycopg://me:pw@[::1]:5432/db?sslmode=require#t", "postgresql://[::1]:5432/db#t"),
        ("postgresql://a:1,b:2/db#select j #> '{a}' from t where m = 'a@b'", None),
        ("postgresql:///db#t", None),
    ],
)
def test_how_an_address_is_shown(uri, name):
    assert address(uri).name == (name or uri)


def test_postgres_without_its_extra(stored, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r'^postgresql:///db#t .* pip install "psycopg\[binary\]"'):
        stored("postgresql://me:hush@/db#t")
