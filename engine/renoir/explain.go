package renoir

import (
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/internal/handle"
)

// A Graph holds a job's blocks and the exchanges between them. It prints as text and displays as a picture.
//
//	display.Show(s.Explain())
type Graph handle.To[schedule.Graph]

// String lists the blocks, each with the exchanges that leave it.
//
//	os.WriteFile("plan.txt", []byte(s.Explain().String()), 0o644)
func (g *Graph) String() string { return (*handle.To[schedule.Graph])(g).Value().String() }

// Explain returns the blocks and exchanges that would compute the stream. It runs nothing.
//
//	fmt.Println(renoir.Range(0, 9).Shuffle().Limit(2).Explain())
func (s *Stream) Explain() *Graph { return s.call("Explain").graph() }

// Explain returns the blocks and exchanges that would compute the keyed stream. It runs nothing.
//
//	fmt.Println(words.GroupByCount(strings.ToLower).Explain())
func (k *Keyed) Explain() *Graph { return k.call("Explain").graph() }

func (c *call) graph() *Graph {
	root := *c.in
	root.At = c.at
	graph, err := experiment.Current().Explain(&root)
	check(err)
	return (*Graph)(handle.New(*graph))
}
