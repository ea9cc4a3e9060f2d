"""Writes nested.parquet with pyarrow: a null group of required columns, and a map whose keys are lists."""
import pyarrow as pa
import pyarrow.parquet as pq

point = pa.struct([pa.field("x", pa.int64(), nullable=False)])
grid = pa.map_(pa.list_(pa.int64()), pa.bool_())
table = pa.table({"at": pa.array([None], point), "grid": pa.array([[([7], True)]], grid)})
pq.write_table(table, "nested.parquet", store_schema=False)
