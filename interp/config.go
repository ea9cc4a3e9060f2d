package interp

import (
	"flag"
	"fmt"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
)

// Config describes a session. Its zero value chooses the mode for each job and uses every local core.
type Config struct {
	Mode  engine.Mode
	Cores int
	// Memory is the budget for all that the engine holds on this machine, or 0 for half of what that has.
	Memory engine.Size
	// Args becomes os.Args.
	Args []string
	// Script makes os.Exit end the run with an ExitError, where it would only fail the cell.
	// It also makes a cell fail that ends in an error.
	Script  bool
	Cluster cluster.Config
	// Check, if set, keeps the session from running code. It only type-checks that, and gives each error to Check.
	Check func(error)

	// Load, if set, takes the place of Load.Read.
	Load func(Load) ([]Cell, error)
	// Linked says that this executable has all that the cells require and import, so %require has nothing to do.
	Linked   bool
	Programs engine.Programs

	// HandOver, if set, lets the session require packages. It starts an executable that was built from Command,
	// the folder of a main package of Renoir's. That must open a session with the SavedSession, and Resume it.
	// HandOver returns only if that fails.
	HandOver func(executable, savedSession string) error
	Command  string
	// SavedSession names the file that an earlier process has left the session in, or is empty.
	SavedSession string
}

// AddFlags defines the flags that both front ends have.
func (c *Config) AddFlags(flags *flag.FlagSet) {
	flags.Var(&c.Mode, "mode", "run jobs in this `MODE`: auto (the default), interpret or native")
	flags.IntVar(&c.Cores, "cores", c.Cores, "use `N` cores on this machine (default: all)")
	flags.Var(&c.Memory, "memory", "keep jobs and records within `SIZE`, such as 4GB (default: half of the machine's)")
	c.Cluster.AddFlags(flags)
}

// Validate reports flags that are wrong or contradict each other.
func (c Config) Validate() error {
	if c.Cores < 0 {
		return fmt.Errorf("-cores cannot be %d", c.Cores)
	}
	return c.Cluster.Validate()
}
