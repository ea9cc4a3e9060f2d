package renoir

import (
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// Cache runs the stream now, and returns one that reads its elements instead of computing them again,
// in later cells and in any mode. They stay on disk, on the hosts that made them, for as long as
// the result or a stream made from it is in use. If a peer is lost with some of them, all are
// computed again, with the captured values of the first run. With the option [Keep] they outlive the session.
//
//	rows := renoir.CSV("trips/*.csv", Trip{}).Filter(valid).Cache()
func (s *Stream) Cache(options ...Option) *Stream {
	c := s.call("Cache")
	folder := c.keepFolder(c.options(options, "Keep"))
	c.outsideExecute()
	n, err := experiment.Current().Cache(c.name, c.at, c.in, folder)
	check(err)
	n.Mingled, n.Draws = !hasFixedOrder(c.in, map[*plan.Node]bool{}), drawsBefore(c.in, map[*plan.Node]bool{})
	return newStream(n)
}
