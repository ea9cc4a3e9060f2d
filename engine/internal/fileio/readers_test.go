package fileio_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
)

// The script holds the same rows, and compares each value that pandas and DuckDB have read with them.
func TestPandasAndDuckDBReadWhatIsWritten(t *testing.T) {
	python := os.Getenv("READERS_PYTHON")
	if python == "" && os.Getenv("CI") == "true" {
		t.Fatal("CI must set READERS_PYTHON")
	} else if python == "" {
		t.Skip("this needs pandas and DuckDB: set READERS_PYTHON=$(.ci/install-readers)")
	}
	type Boat struct{ ID int }
	type Harbour struct{ ID int }
	type row struct {
		Boat
		Harbour
		Whole int64
		Real  float64
		Maybe *float64
		Sure  bool
		Text  string
		Note  *string
		At    time.Time
	}
	at := time.Date(2024, 3, 1, 12, 30, 15, 123456000, time.FixedZone("", 3600))
	rows := []row{
		{Boat{1}, Harbour{2}, math.MaxInt64, 0.1 + 1.0/3, nil, true, "-7.5", new(""), at},
		{Boat{3}, Harbour{4}, -1<<53 - 1, -1e-300, new(-2.5), false, "a, \"b\"\nc\\", nil, at.UTC()},
		{Boat{5}, Harbour{6}, 0, 1e22, new(3.0), true, " Zoë\t東京 😀", new("'"), day(1969, 12, 31)},
	}
	dir := t.TempDir()
	for name, format := range map[string]files.Format{
		"rows.csv": csvFormat, "rows.tsv": csvFormat, "rows.csv.gz": csvFormat, "csv/part-*.csv": csvFormat,
		"rows.jsonl": jsonFormat, "rows.jsonl.gz": jsonFormat,
		"rows.parquet": parquetFormat, "parquet/part-*.parquet": parquetFormat,
		"rows.avro": avro.Format{},
	} {
		err := writeParts(files.Request{Format: format, Pattern: filepath.Join(dir, name)}, rows[:1], nil, rows[1:])
		if err != nil {
			t.Fatal(err)
		}
	}
	output, err := exec.CommandContext(t.Context(), python, "testdata/read_back.py", dir).CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
