"""The tables that the released answers were recorded on. Changing one means recording them again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

FIXTURES = Path(__file__).parents[1] / "fixtures"
REMARKS = "left at the door with a neighbour after two calls signed for by reception"


def orders(rows, seed):
    """A column of each kind, over 14 days."""
    rng = np.random.default_rng(seed)
    weight = rng.gamma(3, 2, rows)
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(rows) % 14, "D"),
            "weight": weight,
            "price": np.where(rng.random(rows) < 0.05, np.nan, 3 * weight + rng.normal(size=rows)),
            "shop": rng.choice(["north", "south", "online"], rows),
            "taste": list(rng.normal(size=(rows, 3)).astype(np.float32)),
        }
    )


def parcels(rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    mass = rng.normal(10 + shift, 2, rows).round(2)
    return pd.DataFrame(
        {
            "mass": mass,
            "fee": np.where(rng.random(rows) < 0.1, np.nan, 2 * mass + rng.normal(size=rows)).round(2),
            "zone": rng.integers(1, 5, rows),
            "depot": rng.choice(["east", "west", "café"], rows),
        }
    )


def days(first, last, shift=0.0):
    """Parcels on these days of March, each with a driver who has several."""
    return pd.concat(
        parcels(90, 100 + day, shift).assign(day=f"2024-03-{day:02}", driver=30 * day + np.arange(90) // 3)
        for day in range(first, last + 1)
    )


def deliveries(first, last, factor=1.0):
    """Parcels on these days of March, with an id, a time of day and a remark."""

    def day(number):
        rng, table = np.random.default_rng(number), parcels(90, 200 + number)
        seconds = np.sort(rng.integers(6 * 3_600, 20 * 3_600, 90))
        words = REMARKS.split()
        return table.assign(
            mass=(factor * table.mass).round(2),
            fee=(factor * table.fee).round(2),
            parcel_id=[f"P-{10_000 + 90 * number + i}" for i in range(90)],
            at=pd.Timestamp(2024, 3, number) + pd.to_timedelta(seconds, "s"),
            remark=[" ".join(rng.choice(words, 6)) for _ in range(90)],
        )

    return pd.concat(map(day, range(first, last + 1)), ignore_index=True)


def labels(rows, seed, skew=1.0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "town": [f"town {i}" for i in rng.integers(0, 90, rows)],
            "size": np.array(["S", "M", "L", None])[(4 * rng.random(rows) ** skew).astype(int)],
            "code": rng.integers(200, 204, rows),
        }
    )


def embeddings(rows, seed, shift=0.0):
    values = np.random.default_rng(seed).normal(shift, 1, (rows, 24)).astype(np.float32)
    return pd.DataFrame({"embedding": list(values)})


def write(folder):
    """Every file that the scripts name."""
    tables = {
        "a": parcels(240, 1),
        "same": parcels(200, 2),
        "moved": parcels(200, 3, shift=2),
        "long": parcels(1_700, 4),
        "fewer": parcels(200, 2).drop(columns="fee"),
        "days": days(1, 16),
        "day": days(17, 17),
        "bad_day": days(17, 17, shift=3),
        "empty_day": days(17, 17).assign(fee=lambda table: table.fee.where(table.zone == 1)),
        "short_day": days(17, 17).head(20),
        "labels": labels(500, 5),
        "labels_same": labels(400, 6),
        "labels_moved": labels(400, 7, skew=3),
    }
    other, delivery = parcels(1_500, 11), deliveries(17, 17)
    few = np.arange(200) % 10 == 0
    tables |= {
        "deliveries": deliveries(1, 16),
        "delivery": delivery,
        "heavy_delivery": deliveries(17, 17, 2.2),
        "next_heavy_delivery": deliveries(18, 18, 2.2),
        "blank_delivery": delivery.assign(remark=delivery.remark.where(delivery.index % 2 == 0)),
        "shouted_delivery": delivery.assign(remark=delivery.remark.str.upper()),
        "repeated_delivery": delivery.assign(parcel_id=delivery.parcel_id.to_numpy()[delivery.index // 3]),
        "west_moved": other.assign(mass=other.mass + 3 * (other.depot == "west")),
        "dearer": other.assign(fee=other.fee + 2),
        "stepped": pd.concat([days(1, 4), days(5, 8, shift=3)]),
        "gaps": tables["same"].assign(mass=tables["same"].mass.where(np.arange(200) % 3 > 0)),
        "sentinel": tables["same"].assign(mass=tables["same"].mass.mask(few, 99_999)),
        "new_depot": tables["same"].assign(depot=tables["same"].depot.mask(few, "north")),
        "renamed": tables["same"].rename(columns={"mass": "weight"}),
    }
    tables["moved"].to_json(folder / "moved.jsonl", orient="records", lines=True)
    with closing(sqlite3.connect(folder / "parcels.db")) as database:
        tables["moved"].to_sql("moved", database, index=False, if_exists="replace")
    (folder / "jobs.toml").write_text(
        '[jobs.calm]\nbaseline = "a.csv"\ncurrent = "same.csv"\n\n'
        '[jobs.moved]\nbaseline = "a.csv"\ncurrent = "moved.csv"\ntolerance = 0.1\n'
    )
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    last_day = orders(80, 1).assign(time=pd.Timestamp("2024-03-15"))
    for name, table in {
        "a": tables["a"],
        "vectors": embeddings(240, 8),
        "vectors_same": embeddings(200, 9),
        "vectors_moved": embeddings(200, 10, shift=0.5),
        "orders": orders(1_000, 1).drop(columns="time"),
        "orders_moved": orders(1_000, 1).drop(columns="time").assign(weight=lambda table: table.weight + 3),
        "orders_day": last_day,
        "orders_bad_day": last_day.assign(price=last_day.price * 100),
    }.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)
    for name in ("a", "moved"):
        text = tables[name].to_csv(index=False, header=False, sep=";", decimal=",", na_rep="gone")
        (folder / f"{name}.txt").write_bytes(f"Export\n{text}".encode("cp1252"))
    for week in range(1, 6):
        parcels(90, 20 + week).to_csv(folder / f"week{week}.csv", index=False)
    (folder / "exact.toml").write_text('alpha = 0.01\n\n[test]\nmethod = "exact"\nexclude = ["zone"]\n')
    for refset in FIXTURES.glob("format1_*.refset"):
        shutil.copy(refset, folder / refset.name.removeprefix("format1_"))
    for refset in FIXTURES.glob("format2_*.refset"):
        shutil.copy(refset, folder)
