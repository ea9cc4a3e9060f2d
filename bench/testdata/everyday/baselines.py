"""The jobs of jobs.cells in DuckDB and, for one, NumPy. It works in the current folder.

    baselines.py make ROWS    writes the files
    baselines.py run JOB      prints the seconds that a job took, and its result
"""
import sys
import time

import duckdb
import numpy

db = duckdb.connect(config={"autoinstall_known_extensions": False})


def make(rows):
    buyers = rows // 10
    features = ", ".join(f"draw(i, 'feature {n}', 2001) / 1000 - 1" for n in range(32))
    db.execute(f"""
        CREATE MACRO draw(i, what, below) AS (hash(i::VARCHAR || what) % below::UBIGINT)::BIGINT;
        CREATE TABLE sales AS SELECT
            i AS id,
            draw(i, 'buyer', {buyers}) AS buyer,
            1 + draw(i, 'units', 50) AS units,
            'shop ' || draw(i, 'shop', 100) AS shop,
            'item-' || draw(i, 'item', {rows // 100}) AS item,
            'memo ' || left(md5(i::VARCHAR), 16) AS memo,
            draw(i, 'price', 100000) / 100 AS price,
            draw(i, 'rebate', 11) / 100 AS rebate,
            CASE WHEN draw(i, 'tips', 3) > 0 THEN draw(i, 'tip', 1000) / 100 END AS tip,
            TIMESTAMP '2025-01-01' + to_seconds(i * 365 * 86400 // {rows}) AS "at"
            FROM range({rows}) t(i);
        COPY sales TO 'sales.parquet';
        COPY sales TO 'sales.csv';
        COPY (FROM sales LIMIT 25%) TO 'sales.jsonl';
        COPY (SELECT i AS id, 'tier ' || draw(i, 'tier', 5) AS tier FROM range({buyers}) t(i) ORDER BY hash(i))
            TO 'buyers.parquet';
        COPY (SELECT 6007 * draw(i, 'from', {buyers}) AS "from", 6007 * draw(i, 'to', {buyers}) AS "to"
            FROM range({3 * buyers}) t(i)) TO 'links.csv';
        COPY (SELECT features, (features[1] > features[2] * features[3])::INT::DOUBLE AS label
            FROM (SELECT [{features}] AS features FROM range({rows // 20}) t(i))) TO 'examples.parquet';
    """)


def query(text):
    return lambda: db.execute(text).fetchone()


def sold(rows):
    return query(f"SELECT count(*), sum(units) FROM {rows}")


def squares(groups):
    return query(f"SELECT count(*), sum(n * n) FROM (SELECT sum(units) AS n FROM {groups})")


def ordered(column):
    return query(f"""COPY (SELECT id, {column} FROM 'sales.parquet' ORDER BY {column}, id) TO 'out.parquet';
        SELECT id FROM 'out.parquet' LIMIT 1 OFFSET 99""")


def components():
    db.execute("""
        CREATE TABLE links AS SELECT "from" AS a, "to" AS b FROM 'links.csv';
        INSERT INTO links SELECT b, a FROM links;
        CREATE TABLE nodes AS SELECT DISTINCT a AS node, a AS known FROM links;
        CREATE TABLE news AS FROM nodes""")
    while db.execute("""
        CREATE OR REPLACE TABLE news AS SELECT node, offer AS known
            FROM (SELECT b AS node, min(known) AS offer FROM links JOIN news ON a = node GROUP BY b)
            JOIN nodes USING (node) WHERE offer < known;
        UPDATE nodes SET known = news.known FROM news WHERE nodes.node = news.node""").fetchone()[0]:
        pass
    return db.execute("SELECT count(*), sum(known) FROM nodes").fetchone()


def logistic():
    features = db.execute("SELECT unnest(features) AS x FROM 'examples.parquet'").fetchnumpy()["x"].reshape(-1, 32)
    labels = db.execute("SELECT label FROM 'examples.parquet'").fetchnumpy()["label"]
    weights = numpy.zeros(32)
    for _ in range(50):
        misses = 1 / (1 + numpy.exp(-features.dot(weights))) - labels
        weights -= misses.dot(features) / len(labels)
    return [f"{weights[0]:.4f}"]


JOBS = {
    "filter-numbers": sold("'sales.parquet' WHERE rebate > 0.045 AND price < 500"),
    "filter-times": sold("""'sales.parquet' WHERE "at" >= '2025-03-01' AND "at" < '2025-06-01'"""),
    "filter-weekday": sold("""'sales.parquet' WHERE dayofweek("at") = 0"""),
    "filter-text": sold("'sales.parquet' WHERE contains(memo, 'abc')"),
    "filter-nulls": sold("'sales.parquet' WHERE tip > 5"),
    "group-few": squares("'sales.parquet' GROUP BY shop"),
    "group": squares("'sales.parquet' GROUP BY item"),
    "group-wide": squares("'sales.parquet' GROUP BY buyer, shop"),
    "group-csv": squares("'sales.csv' GROUP BY item"),
    "group-json": squares("'sales.jsonl' GROUP BY item"),
    "summary": query("""SELECT sum(sales), sum(units + floor(price)::INT) FROM
        (SELECT count(*) AS sales, sum(units) AS units, avg(price) AS price FROM 'sales.parquet' GROUP BY shop)"""),
    "median": query("""SELECT count(*), sum(floor(price)::INT) FROM
        (SELECT median(price) AS price FROM 'sales.parquet' GROUP BY shop)"""),
    "distinct": query("SELECT count(DISTINCT buyer) FROM 'sales.parquet'"),
    "distinct-text": query("SELECT count(DISTINCT memo) FROM 'sales.parquet'"),
    "join": squares("'sales.parquet' s JOIN 'buyers.parquet' b ON s.buyer = b.id GROUP BY tier"),
    "self-join": query("""SELECT count(*), sum(a.units * b.units)
        FROM 'sales.parquet' a JOIN 'sales.parquet' b ON a.buyer = b.id"""),
    "window": squares("""'sales.parquet' GROUP BY shop, date_trunc('hour', "at")"""),
    "window-sliding": squares("""
        (SELECT shop, epoch_ms("at") // 14400000 AS pane, sum(units) AS units FROM 'sales.parquet' GROUP BY ALL),
        range(6) t(back) GROUP BY shop, pane - back"""),
    "top": sold("(FROM 'sales.parquet' ORDER BY price DESC, id LIMIT 100)"),
    "sort": ordered("price"),
    "sort-text": ordered("item"),
    "csv-to-parquet": query("""COPY (FROM 'sales.csv' WHERE units > 25) TO 'out.parquet';
        SELECT count(*) FROM 'out.parquet'"""),
    "parquet-to-csv": query("COPY (FROM 'sales.parquet' WHERE units > 40) TO 'out.csv'"),
    "components": components,
    "logistic": logistic,
}

command, argument = sys.argv[1:]
if command == "make":
    make(int(argument))
else:
    db.execute("SELECT 1").fetchall()
    started = time.perf_counter()
    result = JOBS[argument]()
    print(time.perf_counter() - started, *result)
