"""Has pandas and DuckDB read the files of readers_test.go, and fails if any value differs."""
import glob
import os
import sys

import duckdb
import fastavro
import pandas as pd

COLUMNS = ["Boat.ID", "Harbour.ID", "Whole", "Real", "Maybe", "Sure", "Text", "Note", "At"]
AT = pd.Timestamp("2024-03-01T11:30:15.123456Z")
ROWS = [
    [1, 2, 2**63 - 1, 0.43333333333333335, None, True, "-7.5", "", AT],
    [3, 4, -(2**53) - 1, -1e-300, -2.5, False, 'a, "b"\nc\\', None, AT],
    [5, 6, 0, 1e22, 3.0, True, " Zoë\t東京 😀", "'", pd.Timestamp("1969-12-31T00:00:00Z")],
]


def with_pandas(name):
    if "avro" in name:
        with open(name, "rb") as file:
            return pd.DataFrame(fastavro.reader(file)).rename(columns=lambda column: column.replace("_", "."))
    if "parquet" in name:
        return pd.read_parquet(name.split("/")[0])
    if "jsonl" in name:
        return pd.read_json(name, lines=True, precise_float=True)
    options = {"sep": "\t" if "tsv" in name else ",", "float_precision": "round_trip", "dtype": {"Text": str}}
    parts = [pd.read_csv(part, **options) for part in sorted(glob.glob(name))]
    return pd.concat(part.astype(object) for part in parts)


def with_duckdb(name):
    # By default DuckDB reads "" as NULL, and gives all parts the types that it has guessed from the first.
    source = f"read_csv('{name}', allow_quoted_nulls=false, union_by_name=true)" if "sv" in name else f"'{name}'"
    return duckdb.sql(f"FROM {source}").to_arrow_table().to_pandas()


def faults(read, name):
    frame = read(name)
    if list(frame.columns) != COLUMNS or len(frame) != len(ROWS):
        return [f"{len(frame)} rows with the columns {list(frame.columns)}"]
    found = []
    for i, column in enumerate(COLUMNS):
        for got, row in zip(frame[column].tolist(), ROWS):
            want = row[i]
            got = None if pd.isna(got) else pd.to_datetime(got, utc=True) if column == "At" else got
            if want == "" and read is with_pandas and "sv" in name:
                want = None  # pandas takes any empty cell for a missing value
            if got != want:
                found.append(f"{column} is {got!r}, not {want!r}")
    return found


os.chdir(sys.argv[1])
duckdb.sql("SET autoinstall_known_extensions = false")
NAMES = ["rows.csv", "rows.tsv", "rows.csv.gz", "csv/part-*.csv", "rows.jsonl", "rows.jsonl.gz", "rows.parquet", "parquet/part-*.parquet"]
CASES = [(read, name) for name in NAMES for read in (with_pandas, with_duckdb)]
CASES.append((with_pandas, "rows.avro"))  # DuckDB would have to download an extension
sys.exit("\n".join(f"{name}, {read.__name__}: {fault}" for read, name in CASES for fault in faults(read, name)) or None)
