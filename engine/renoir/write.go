package renoir

import (
	"path/filepath"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/write"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// WriteCSV runs the stream and writes a row for each element, with a column for each field.
// If the path holds a *, each replica writes a file of its own, and they replace those of an
// earlier run. A path that ends in .gz is compressed. Nothing is replaced unless the job succeeds.
// Text that a spreadsheet would run as a formula gets an apostrophe, which [CSV] takes off again.
// The options are [NoHeader], [Separator], [DecimalComma] and [TimeLayout].
//
//	penguins.WriteCSV("heavy.csv")
func (s *Stream) WriteCSV(path string, options ...Option) {
	s.call("WriteCSV").write(files.CSV, path, options, "NoHeader", "Separator", "DecimalComma", "TimeLayout")
}

// WriteJSONLines runs the stream and writes a line of JSON for each element, lower-case fields
// included. Paths work as for [Stream.WriteCSV]. It takes the option [TimeLayout].
//
//	events.WriteJSONLines("out/part-*.jsonl.gz")
func (s *Stream) WriteJSONLines(path string, options ...Option) {
	s.call("WriteJSONLines").write(files.JSONLines, path, options, "TimeLayout")
}

// WriteParquet runs the stream and writes its elements as Parquet, with a column for each field.
// If the path holds a *, each replica writes a file of its own. Nothing is replaced unless the job succeeds.
//
//	trips.WriteParquet("trips.parquet")
func (s *Stream) WriteParquet(path string, options ...Option) {
	s.call("WriteParquet").write(files.Parquet, path, options)
}

func (c *call) write(format files.Format, path string, options []Option, allowed ...string) {
	request := files.Request{Format: format, Pattern: path, Options: c.fileOptions(options, allowed)}
	if err := write.Check(request, c.in.Value); err != nil {
		c.refuse("%w", err)
	}
	target, _ := filepath.Abs(path) // if that fails, so will the writer
	if sinks := c.scope.sinks; sinks != nil && slices.ContainsFunc(*sinks, func(other plan.Sink) bool { return other.Path == target && target != "" }) {
		c.refuse("cannot write %s, as another sink of this Execute does; Merge the streams, or use two paths", path)
	}
	out := write.New(request, c.in.Value)
	out.Header = c.in.Header
	n := c.after(c.in, nil)
	if !write.InParts(path) {
		n.Gathered()
	}
	n.Effects = out.Direct()
	n.Local = func(context *flow.Context) flow.Operator {
		part, err := out.Start(context.Replica().Index)
		context.Check(err)
		return flow.Operator{
			Push: func(b *batch.Batch) {
				var err error
				context.At, err = part.Write(b.Values.Pointer(0), b.Len())
				context.Check(err)
			},
			End: func() { context.Check(part.Finish()) },
		}
	}
	c.sink(plan.Sink{Node: n, Path: target, Abort: out.Abort, Commit: func() error {
		if err := out.Commit(); err != nil {
			return plan.ErrorAt(c.at, "%s: %w", c.name, err)
		}
		return nil
	}})
}
