// Command renoir-repl runs cells of Go with Renoir's dataflow operators, at a
// prompt or from a script. It also serves as a peer of a cluster.
package main

import (
	"os"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/repl"
	"github.com/renoir-go/renoir/interp"
)

func main() {
	interp.RunChildRole()
	os.Exit(repl.Main(os.Args[1:]))
}
