"""Writes the Parquet files in this folder with pyarrow, as a second opinion on the format."""
import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

table = pa.table({
    "small": pa.array([-1, None], pa.int8()),
    "unsigned": pa.array([2**32 - 1, 0], pa.uint32()),
    "kind": pa.array(["x", "y"]).dictionary_encode(),
    "at": pa.array([dt.datetime(2024, 3, 1, 1, 2, 3, 4), dt.datetime(1900, 1, 1)], pa.timestamp("us")),
    "day": [dt.date(2024, 3, 1), dt.date(9999, 12, 31)],
    "Price ($)": pa.array([Decimal("-0.05"), Decimal("12.34")], pa.decimal128(20, 2)),
    "lists": [[["a", "b"], []], None],
    "inner": [{"x": 1, "y": [2]}, None],
    "counts": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int64())),
})
pq.write_table(table, "arrow-new.parquet", store_schema=False, compression="zstd", data_page_version="2.0", row_group_size=1)
pq.write_table(table, "arrow-old.parquet", store_schema=False, compression="gzip", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
