package renoir

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// Follow makes [Lines], [CSV] or [JSONLines] a live source, on one replica. It reads its files from their starts,
// and goes on as they grow, are truncated or are rotated. A line counts once it has its end.
//
//	display.Watch(renoir.Lines("app.log", renoir.Follow))
var Follow = Option{name: "Follow"}

// Append makes [Stream.WriteCSV] or [Stream.WriteJSONLines] add to a file, and keep what that holds. Whole rows
// reach it within a second, and stay if the job fails.
// A CSV file gets a header if it is empty, and must otherwise have the same.
//
//	job := renoir.Start(func() { alerts.WriteCSV("alerts.csv", renoir.Append) })
var Append = Option{name: "Append"}

func (o Option) isIn(options []Option) bool {
	return slices.ContainsFunc(options, func(given Option) bool { return given.name == o.name })
}

func (c *call) follow(source fileio.Source) *Stream {
	followed := fileio.Followed{Source: source}
	if err := followed.Check(); err != nil {
		c.refuse("%w", err)
	}
	n := c.from(followed)
	// A second attempt would miss the files that have been rotated away, so reading counts as an effect.
	n.Header, n.Replication, n.Ordered, n.Effects = source.Header, plan.One, true, true
	return newStream(n)
}
