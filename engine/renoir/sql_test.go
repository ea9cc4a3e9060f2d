package renoir_test

import (
	"database/sql"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/lib/pq"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
)

// postgres returns a function that queries the server which .ci/run starts.
func postgres(t *testing.T) func(query string, row any, options ...renoir.Option) *renoir.Stream {
	dsn := os.Getenv("RENOIR_TEST_POSTGRES")
	if dsn == "" && os.Getenv("CI") == "" {
		t.Skip("set RENOIR_TEST_POSTGRES to a PostgreSQL server's connection string")
	}
	e, err := engine.Open(engine.Config{Cores: 3})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return func(query string, row any, options ...renoir.Option) *renoir.Stream {
		return renoir.SQL("postgres", dsn, query, row, options...)
	}
}

func expectSQLFailure(t *testing.T, s func() *renoir.Stream, parts ...string) (message string) {
	t.Helper()
	message = fmt.Sprint(renoir.Try(func() { s().Count() }))
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("got %s, want a failure with %q", message, part)
		}
	}
	return message
}

func TestSQLKeepsEveryValue(t *testing.T) {
	type row struct {
		OrderID int64
		Price   float64
		Exact   string `sql:"price"`
		Huge    *big.Int
		Tip     *float64
		Note    sql.NullString
		At, Day time.Time
		Paid    bool
		Blob    []byte
		Tags    []string
		Any     any `sql:"price"`
	}
	var got []row
	postgres(t)(`SELECT 9007199254740993 AS order_id, 12.10::numeric(6, 2) AS price, 1e30::numeric AS huge, NULL::float AS tip,
		$1::text AS note, '2024-03-01 01:02:03.000004+09'::timestamptz AS at, '2024-03-01'::date AS day, true AS paid,
		'\x00ff'::bytea AS blob, '["a"]'::jsonb AS tags`, row{}, renoir.Args("'; DROP TABLE t; --")).Collect(&got)
	want := row{
		1<<53 + 1, 12.1, "12.10", new(big.Int).Exp(big.NewInt(10), big.NewInt(30), nil),
		nil, sql.NullString{String: "'; DROP TABLE t; --", Valid: true},
		time.Date(2024, 2, 29, 16, 2, 3, 4000, time.UTC),
		time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), true, []byte{0, 255}, []string{"a"}, "12.10",
	}
	if !reflect.DeepEqual(got, []row{want}) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSQLTimesOfDayIntervalsAndMaps(t *testing.T) {
	query := postgres(t)
	type row struct {
		Clock, Long, Back time.Duration
		Whole             *time.Duration
		Text              string `sql:"clock"`
		Zoned, Day        string
	}
	var got []row
	query(`SELECT time '01:02:03.5' AS clock, interval '3 days 1 hour' AS long, interval '1 day -30 min' AS back,
		interval '-2 days' AS whole, timetz '01:02:03+02' AS zoned, date '2024-03-01' AS day`, row{}).Collect(&got)
	want := row{
		3723500 * time.Millisecond, 73 * time.Hour, 1410 * time.Minute, new(-48 * time.Hour),
		"01:02:03.5", "01:02:03+02:00", "2024-03-01",
	}
	if !reflect.DeepEqual(got, []row{want}) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	var maps []map[string]any
	query("SELECT n, n > 0 AS b, 1.50 AS d, NULL AS z FROM generate_series(0, 1) n", map[string]any{}).Collect(&maps)
	if got := fmt.Sprint(maps); got != "[map[b:false d:1.50 n:0 z:<nil>] map[b:true d:1.50 n:1 z:<nil>]]" {
		t.Error(got)
	}
	expectSQLFailure(t, func() *renoir.Stream { return query("SELECT array[1] AS a", []int{}) }, "to_json(a)")
}

func TestSplitByReadsEachRowOnce(t *testing.T) {
	query := postgres(t)
	type row struct{ N int }
	for _, id := range []string{"n", "NULLIF(n % 7, 0)", "1", "NULL::int", "(n - 500) * 18000000000000000"} {
		var got []row
		query("SELECT n, "+id+" AS id FROM generate_series($1::int, 999) n -- a comment",
			row{}, renoir.SplitBy("id"), renoir.Args(0)).Collect(&got)
		slices.SortFunc(got, func(a, b row) int { return a.N - b.N })
		if len(got) != 1000 || len(slices.Compact(got)) != 1000 {
			t.Errorf("split by %s, there are %d rows", id, len(got))
		}
	}
	expectSQLFailure(t, func() *renoir.Stream { return query("SELECT 'a' AS id", "", renoir.SplitBy("id")) },
		"column of integers")
}

func TestSQLThatDoesNotFit(t *testing.T) {
	query := postgres(t)
	for text, part := range map[string]string{
		"SELECT NULL::int AS n":  "column n: null is a missing value",
		"SELECT 1.5 AS n":        "whole number",
		"SELECT 1 AS m":          "has no column for the field N",
		"SELECT 1 AS n, 2 AS n":  "several columns",
		"SELEC 1":                "syntax error",
		"CREATE TABLE t (n int)": "read-only",
		"SELECT 1 / (5000 - n) AS n FROM generate_series(0, 9999) n": "division by zero",
	} {
		expectSQLFailure(t, func() *renoir.Stream { return query(text, struct{ N int }{}) }, part)
	}
}

func TestSQLRefusalsHideThePassword(t *testing.T) {
	for _, dsn := range []string{
		"postgres://ann:hunter2@127.0.0.1:1/shop?sslmode=disable",
		"host=127.0.0.1 port=1 password=hunter2", "postgres://ann:hunter2@127.0.0.1:x/%zz",
	} {
		message := expectSQLFailure(t, func() *renoir.Stream { return renoir.SQL("postgres", dsn, "SELECT 1", 0) },
			"SQL: ", "127.0.0.1")
		if strings.Contains(message, "hunter2") {
			t.Error(message)
		}
	}
	expectSQLFailure(t, func() *renoir.Stream { return renoir.SQL("mysql", "", "SELECT 1", 0) },
		`"mysql"`, `"postgres"`)
	expectSQLFailure(t, func() *renoir.Stream {
		return renoir.SQL("postgres", "", "SELECT 1", 0, renoir.SplitBy("1; DROP"))
	}, "cannot split by")
}
