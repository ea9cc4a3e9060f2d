package renoir

import (
	"path/filepath"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Keep is an option of Iterate, Replay and Cache: the record or the elements live in a folder. The same call in any
// later session reads them, or goes on from the loop's last checkpoint. With other code, values or input
// it runs anew, a note says why, and the folder holds both. Nothing there is removed unless you remove it.
//
//	states, _ := points.Replay(10_000, Model{}, gradients, accumulate, step, always, renoir.Keep("runs"))
func Keep(dir string) Option { return Option{"Keep", dir} }

// keepFolder returns "" unless the options have Keep.
func (c *call) keepFolder(options map[string]any) string {
	dir, ok := options["Keep"].(string)
	if !ok {
		return ""
	}
	if dir == "" {
		c.refuse("takes the name of a folder in Keep; this is empty")
	}
	if bucket.IsAddress(dir) {
		c.refuse("takes a folder on this machine in Keep; this is %s", bucket.Shown(dir))
	}
	if _, both := options["KeepState"]; both {
		c.refuse("takes Keep or KeepState, but not both: checkpoints do not hold the operators' states")
	}
	if len(c.scope.bodies) > 0 && c.name != "Cache" {
		c.refuse("cannot take Keep in the body of another loop, where it has no record")
	}
	folder, err := filepath.Abs(files.ExpandHome(dir))
	check(err)
	return folder
}
