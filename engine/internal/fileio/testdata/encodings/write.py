"""Writes the Parquet files beside it, with pyarrow and DuckDB. All hold the same rows; see TestParquetInEveryEncoding."""
import datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = range(200)
table = pa.table({
    "n": pa.array([2_000_000_000 * (i % 3 - 1) + i for i in ROWS], pa.int32()),
    "x": [None if i % 7 == 0 else i / 4 for i in ROWS],
    "text": [f"text {i // 2}" for i in ROWS],
    "odd": [i % 2 == 1 for i in ROWS],
    "list": [[float(i)] * (i % 3) for i in ROWS],
    "wait": pa.array([datetime.timedelta(seconds=i) for i in ROWS], pa.duration("s")),
})
small = dict(data_page_size=100, write_batch_size=30, row_group_size=130, write_statistics=False)
for codec, version in [("gzip", "2.0"), ("brotli", "1.0"), ("zstd", "2.0"), ("lz4", "1.0")]:
    pq.write_table(table, HERE / f"{codec}.parquet", compression=codec, data_page_version=version, **small)
pq.write_table(table, HERE / "deltas.parquet", use_dictionary=False, **small, column_encoding={
    "n": "DELTA_BINARY_PACKED", "x": "BYTE_STREAM_SPLIT", "text": "DELTA_BYTE_ARRAY", "odd": "RLE"})
duckdb.sql(f"COPY (FROM \"table\") TO '{HERE}/duckdb.parquet' (PARQUET_VERSION V2)")
