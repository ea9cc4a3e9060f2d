package operator

import (
	"errors"
	"io"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/read"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// ReadText emits a replica's share of the rows of a files.Input in a text format.
func ReadText(c *flow.Context) flow.Operator { return ReadWith(read.Text)(c) }

// ReadWith returns a source like ReadText for the formats that open knows.
func ReadWith(open read.Opener) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		input, replica := flow.Params[files.Input](c), c.Replica()
		reader := read.New(&input, c.Shape().Value.Real, replica.Index, replica.Count, c.Files(), open)
		skipped := strings.ReplaceAll(input.Pattern, "%", "%%") + ": bad rows skipped: %d"
		rows := batch.NewColumn(c.Shape().Value)
		return flow.Operator{Close: reader.Close, Run: func() {
			for {
				c.Progress(reader.Progress())
				size, bad := c.BatchSize(), reader.Bad.Count
				rows.Truncate(0)
				n, err := reader.Read(rows.Extend(size), size)
				if reader.Bad.Count > bad {
					c.TallyWithExample(skipped, reader.Bad.Count-bad, "; the first: "+reader.Bad.First.Error())
				}
				if n > 0 {
					c.Derive(rows.Slice(0, n), nil)
				} else {
					c.Await(func() bool { return true }) // leaves if the job has stopped
				}
				if errors.Is(err, io.EOF) {
					c.Progress(reader.Progress())
					return
				}
				if err != nil {
					c.Fail(reader.Earliest(err))
				}
			}
		}}
	}
}
