package renoir

import (
	"context"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/format/lines"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

// Lines returns the lines of the files that a glob matches, without their ends, in the order
// of the files' names. Replicas read them in parallel. A folder stands for the files under it. A file may be
// compressed with gzip, zstd, bzip2, xz or zip. The options are [Encoding] and [Follow].
//
//	renoir.Lines("logs/*.txt.gz").FlatMap(strings.Fields)
func Lines(glob string, options ...Option) *Stream {
	return newCall("Lines").read(lines.Format{}, glob, "", options, "Encoding", "Follow")
}

// CSV returns the rows of the files that a glob matches, as values of row's type: a struct,
// or map[string]string or []string for any file. A field takes the column with the name in its
// `csv:"name"` tag, or else with its own, ignoring case, spaces, _ and -. A pointer field is nil for
// an empty cell, NA, N/A or NULL. The separator, the header's line and the spelling of numbers
// and dates are detected. The options are [Encoding], [NoHeader], [Separator], [DecimalComma],
// [DecimalPoint], [TimeLayout], [Missing], [Comment], [NoQuotes], [BackslashEscapes], [Whitespace],
// [ShortRows], [RowNames], [KeepEmptyRows], [Verbatim], [SkipBadRows] and [Follow].
//
// A field tagged `csv:",file"` gets the file's path, and an array or a slice tagged
// `csv:"p*"` the columns that match. Folders named like year=2021 give a column.
//
//	type Penguin struct {
//		Species string
//		Mass    *float64 `csv:"body_mass_g"`
//	}
//	renoir.CSV("penguins.csv", Penguin{})
func CSV(glob string, row any, options ...Option) *Stream {
	return newCall("CSV").read(csv.Format{}, glob, row, options,
		"Encoding", "NoHeader", "Separator", "DecimalComma", "DecimalPoint", "TimeLayout", "Missing", "Comment",
		"NoQuotes", "BackslashEscapes", "Whitespace", "ShortRows", "RowNames", "KeepEmptyRows", "Verbatim",
		"SkipBadRows", "Follow")
}

// JSONLines returns the values of the files that a glob matches, one on each line, as values of
// row's type. A field takes the key with the name in its `json:"name"` tag, or else with its own,
// ignoring case, spaces, _ and -. A number or a time whose key may be absent needs a pointer.
// The options are [Encoding], [TimeLayout], [Missing], [SkipBadRows] and [Follow].
//
//	type Event struct {
//		UserID int
//		Tags   []string
//	}
//	renoir.JSONLines("events-*.jsonl", Event{})
func JSONLines(glob string, row any, options ...Option) *Stream {
	return newCall("JSONLines").read(jsonl.Format{}, glob, row, options,
		"Encoding", "TimeLayout", "Missing", "SkipBadRows", "Follow")
}

// JSON is [JSONLines] for files that hold one array, or values one after another on any number of lines.
// Each file is read by one replica.
//
//	renoir.JSON("crops.json", Crop{})
func JSON(glob string, row any, options ...Option) *Stream {
	return newCall("JSON").read(jsonl.Document{}, glob, row, options,
		"Encoding", "TimeLayout", "Missing", "SkipBadRows")
}

// Parquet returns the rows of the files that a glob matches, as values of row's type. A field
// takes the column with the name in its `parquet:"name"` tag, or else with its own, ignoring case,
// spaces, _ and -. Other columns are not read. The options are [TimeLayout] and [SkipBadRows].
//
//	type Trip struct {
//		PickupTime time.Time
//		Tip        *float64
//	}
//	renoir.Parquet("trips/*.parquet", Trip{})
func Parquet(glob string, row any, options ...Option) *Stream {
	return newCall("Parquet").read(parquet.Format{}, glob, row, options, "TimeLayout", "SkipBadRows")
}

// Avro returns the records of the Avro container files that a glob matches, as values of row's type: a struct, or
// map[string]any for any file. A field takes the one with the name in its `avro:"name"` tag, or else with its own,
// ignoring case, spaces, _ and -. The options are [TimeLayout] and [SkipBadRows].
//
//	renoir.Avro("events/*.avro", Event{})
func Avro(glob string, row any, options ...Option) *Stream {
	return newCall("Avro").read(avro.Format{}, glob, row, options, "TimeLayout", "SkipBadRows")
}

func (c *call) read(format files.Format, glob string, row any, options []Option, allowed ...string) *Stream {
	switch row.(type) {
	case nil, Option:
		c.refuse("takes a value of the rows' type after the path, such as Row{}; this is %s", c.describe(row))
	}
	c.types["T"] = reflect.TypeOf(row)
	source := fileio.Source{
		Request: files.Request{Format: format, Pattern: glob, Options: c.fileOptions(options, allowed)},
		RowType: c.element("T"),
		OnPeers: func() bool { return Hosts() > 1 },
	}
	if err := source.Check(); err != nil {
		c.refuse("%w", err)
	}
	if format == (csv.Format{}) && csv.ShapeOf(source.RowType) != csv.ByField {
		source.Header = new(files.Header)
	}
	if Follow.isIn(options) {
		return c.follow(source)
	}
	n := c.from(source)
	n.Header, n.Narrow = source.Header, narrowing(context.Background(), files.Input{Request: source.Request})
	return newStream(n)
}
