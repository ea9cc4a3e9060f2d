package renoir

import (
	"context"
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/prepare"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Lines returns the lines of the files that a glob matches, without their ends, in the order
// of the files' names. Replicas read them in parallel. A file may be compressed with gzip,
// and be UTF-8, UTF-16 or Windows-1252.
//
//	renoir.Lines("logs/*.txt.gz").FlatMap(strings.Fields)
func Lines(glob string, options ...Option) *Stream {
	return newCall("Lines").read(files.Lines, glob, "", options)
}

// CSV returns the rows of the files that a glob matches, as values of row's type: a struct,
// or map[string]string or []string for any file. A field takes the column with the name in its
// `csv:"name"` tag, or else with its own, ignoring case, spaces, _ and -. A pointer field is nil for
// an empty cell, NA, N/A or NULL. The separator, the encoding, the header's line and the spelling of
// numbers and dates are detected. The options are [NoHeader], [Separator], [DecimalComma],
// [DecimalPoint], [TimeLayout] and [SkipBadRows].
//
//	type Penguin struct {
//		Species string
//		Mass    *float64 `csv:"body_mass_g"`
//	}
//	renoir.CSV("penguins.csv", Penguin{})
func CSV(glob string, row any, options ...Option) *Stream {
	return newCall("CSV").read(files.CSV, glob, row, options, "NoHeader", "Separator", "DecimalComma", "DecimalPoint", "TimeLayout", "SkipBadRows")
}

// JSONLines returns the values of the files that a glob matches, one on each line, as values of
// row's type. A field takes the key with the name in its `json:"name"` tag, or else with its own,
// ignoring case, spaces, _ and -. The options are [TimeLayout] and [SkipBadRows].
//
//	type Event struct {
//		UserID int
//		Tags   []string
//	}
//	renoir.JSONLines("events-*.jsonl", Event{})
func JSONLines(glob string, row any, options ...Option) *Stream {
	return newCall("JSONLines").read(files.JSONLines, glob, row, options, "TimeLayout", "SkipBadRows")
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
	return newCall("Parquet").read(files.Parquet, glob, row, options, "TimeLayout", "SkipBadRows")
}

func (c *call) read(format files.Format, glob string, row any, options []Option, allowed ...string) *Stream {
	switch row.(type) {
	case nil, Option:
		c.refuse("takes a value of the rows' type after the path, such as Row{}; this is %s", c.describe(row))
	}
	c.types["T"] = reflect.TypeOf(row)
	request, rowType := files.Request{Format: format, Pattern: glob, Options: c.fileOptions(options, allowed)}, c.element("T")
	if err := prepare.Check(request, rowType); err != nil {
		c.refuse("%w", err)
	}
	n := c.source(op.ReadText, rowType)
	if format == files.Parquet {
		n.Operator, n.Local = nil, operator.ReadWith(prepare.Opener)
	}
	if format == files.CSV && rowType.Kind() == reflect.Map {
		n.Header = new(files.Header)
	}
	n.Examine = func(ctx context.Context, n plan.Node) (*plan.Node, error) {
		in, err := prepare.Input(ctx, request, rowType)
		if err != nil {
			return nil, err
		}
		if n.Header != nil {
			n.Header.Learn(in)
		}
		if Hosts() > 1 {
			prepare.SpareLookingBack(ctx, in)
		}
		const bytesPerRow = 20 // a low guess: a job that is taken for small is not compiled
		n.Params, n.Size, n.Notes, n.InSession = flow.Encode(*in), in.Size()/bytesPerRow+1, in.Notes, in.InSession
		n.Versions = map[string]string{}
		for _, file := range in.Files {
			n.Versions["input file "+file.Name] = fmt.Sprint(file.Path, file.Size, file.Modified, file.Serial)
		}
		return &n, nil
	}
	return newStream(n)
}
