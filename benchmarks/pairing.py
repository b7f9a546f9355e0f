"""The CPU time and memory of --key, beside DuckDB's full outer join of the same two Parquet files.

python -m benchmarks.pairing [--rows N] [--threads N] [CASE ...]

"pairing" is the passes over both tables alone. "command" is the whole of `mmdcli test --key id
--same-within 0`, with the survey, the test of the samples and the check that the key is unique.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import MMDCLI, command_costs
from mmdcli.stats.bins import mix

NUMBERS = [f"x{i}" for i in range(9)]
COLUMNS = [*NUMBERS, "items", "store", "paid", "area", "code", "at"]
CASES = ("faithful", "one row in 1,000", "every time", "a tenth lost")
PAIRING = """
import sys
sys.stdout = open(sys.argv[4], "w")
from mmdcli.columns.load import open_runner
from mmdcli.columns.pairing.passes import pair_rows
from mmdcli.columns.scan.parts import split
from mmdcli.columns.stored import Stored
from mmdcli.sources.options import ReadOptions, RunOptions, Sizes
from mmdcli.sources.source import open_sources
options = ReadOptions(threads=int(sys.argv[3]))
with open_runner(RunOptions(options.threads)) as runner:
    sources = open_sources(sys.argv[1:3], options, Sizes(), [], False)
    sides = [Stored(source, split(source, 0, None, options, Sizes()), runner) for source in sources]
    found = pair_rows(sides, ["id"], sources[0].columns)
print(found.lost.rows, found.added.rows, sum(column.rows for column in found.columns.values()))
"""
DIFFERING = " + ".join(
    f'count_if(a.id = b.id and a."{name}" is distinct from b."{name}")' for name in COLUMNS
)
DUCKDB = f"""
import sys, duckdb
sys.stdout = open(sys.argv[4], "w")
duckdb.execute(f"set threads = {{sys.argv[3]}}; set enable_progress_bar = false")
print(*duckdb.execute('''select count_if(b.id is null), count_if(a.id is null), {DIFFERING}
    from read_parquet(?) a full outer join read_parquet(?) b on a.id = b.id''', sys.argv[1:3]).fetchone())
"""


def write(path: Path, rows: int, case: str | None) -> None:
    """A row's cells follow from its id. A copy has the rows in another order."""
    order, writer = np.random.default_rng(0).permutation(rows) if case else np.arange(rows), None
    for ids in np.split(order, range(250_000, rows, 250_000)):
        ids = ids[ids % 10 > 0] if case == "a tenth lost" else ids
        drawn = [(mix(ids, 10**9 * (i + 1)) >> np.uint64(11)).astype(np.int64) for i in range(len(COLUMNS))]
        columns = {"id": ids} | {name: drawn[i] / 2**53 for i, name in enumerate(NUMBERS)}
        columns["x0"] += (ids % 1_000 == 0) * (case == "one row in 1,000")
        columns |= {"items": drawn[9] % 20, "store": drawn[10] % 500, "paid": drawn[11] % 2 == 0}
        columns["area"] = pa.array(["north", "south", "east", "west"]).take(drawn[12] % 4)
        columns["code"] = pa.array(drawn[13] % 2**40).cast(pa.string())
        columns["at"] = (drawn[14] % 10**8 + 16 * 10**8 + 18_000 * (case == "every time")).astype("M8[s]")
        table = pa.table(columns)
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    assert writer is not None
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", default="2")
    given = parser.parse_args()
    print("| copy | DuckDB | pairing | command |")
    with tempfile.TemporaryDirectory() as folder:
        old, new = (Path(folder, name) for name in ("old.parquet", "new.parquet"))
        write(old, given.rows, None)
        for case in given.cases:
            write(new, given.rows, case)
            counts = {script: Path(folder, str(i)) for i, script in enumerate((DUCKDB, PAIRING))}
            joins = ([sys.executable, "-c", s, old, new, given.threads, out] for s, out in counts.items())
            whole = [*MMDCLI, "test", old, new, "--key", "id", "--same-within", 0, "--threads", given.threads]
            print("", case, *command_costs(*joins, whole, rounds=1, cpu=True), "", sep=" | ", flush=True)
            assert counts[PAIRING].read_text() == counts[DUCKDB].read_text(), "the counts differ"
