package interp

import (
	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/bundle"
	"github.com/renoir-go/renoir/interp/internal/program"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

func init() { engine.SetDeclarations(realtype.Original) }

// RunChildRole must be the first call in main. It returns at once, unless a session or a peer started
// this process as a local peer or to interpret a job: then it does that, and exits.
func RunChildRole() {
	cluster.RunChildRole()
	engine.RunChildRole(func() (linkage.Code, engine.Cells, error) {
		easeCollector()
		return bundle.New(program.New(program.Options{})), engineCells{}, nil
	})
}
