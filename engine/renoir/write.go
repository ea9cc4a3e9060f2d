package renoir

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

// WriteCSV runs the stream and writes a row for each element, with a column for each field.
// If the path holds a *, each replica writes a file of its own, and they replace those of an
// earlier run. A path that ends in .gz is compressed. Nothing is replaced unless the job succeeds.
// Text that a spreadsheet would run as a formula gets an apostrophe, which [CSV] takes off again.
// The options are [NoHeader], [Separator], [DecimalComma], [TimeLayout], [Verbatim] and [Append].
//
//	penguins.WriteCSV("heavy.csv")
func (s *Stream) WriteCSV(path string, options ...Option) {
	s.call("WriteCSV").write(csv.Format{}, path, options,
		"NoHeader", "Separator", "DecimalComma", "TimeLayout", "Verbatim", "Append")
}

// WriteJSONLines runs the stream and writes a line of JSON for each element, lower-case fields
// included. Paths work as for [Stream.WriteCSV]. The options are [TimeLayout] and [Append].
//
//	events.WriteJSONLines("out/part-*.jsonl.gz")
func (s *Stream) WriteJSONLines(path string, options ...Option) {
	s.call("WriteJSONLines").write(jsonl.Format{}, path, options, "TimeLayout", "Append")
}

// WriteParquet runs the stream and writes its elements as Parquet, with a column for each field.
// If the path holds a *, each replica writes a file of its own. Nothing is replaced unless the job succeeds.
//
//	trips.WriteParquet("trips.parquet")
func (s *Stream) WriteParquet(path string, options ...Option) {
	s.call("WriteParquet").write(parquet.Format{}, path, options)
}

// WriteAvro runs the stream and writes its elements as an Avro container file. Paths work as for [Stream.WriteParquet].
//
//	events.WriteAvro("events.avro")
func (s *Stream) WriteAvro(path string, options ...Option) {
	s.call("WriteAvro").write(avro.Format{}, path, options)
}

func (c *call) write(format files.Writable, path string, options []Option, allowed ...string) {
	request := files.Request{Format: format, Pattern: path, Options: c.fileOptions(options, allowed)}
	var file connector.Sink = fileio.Sink{Request: request}
	if Append.isIn(options) {
		file = fileio.Appending{Request: request, Header: c.in.Header}
	}
	if !strings.Contains(path, "*") && !Append.isIn(options) { // the replicas' parts make one file, in their order
		c.in = sortedRanges(c.in)
	}
	sink := c.to(file)
	sink.Node.Inputs[0].From.Publishes = Append.isIn(options)
	target, _ := filepath.Abs(path) // if that fails, so will the writer
	hasSamePath := func(other plan.Sink) bool { return other.Path == target && target != "" }
	if sinks := c.scope.sinks; sinks != nil && slices.ContainsFunc(*sinks, hasSamePath) {
		c.refuse("cannot write %s, as another sink of this Execute does; Merge the streams, or use two paths", path)
	}
	sink.Path = target
	c.sink(sink)
}
