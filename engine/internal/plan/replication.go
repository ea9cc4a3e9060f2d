package plan

import "fmt"

// A Replication says how many replicas a block has. Equal values give equal places.
type Replication struct {
	// Limit is 0 for no limit.
	Limit   int
	PerHost bool
	// Pinned, if not nil, names the host of each replica.
	Pinned *[]string
}

// The replications that need no argument.
var (
	Unlimited = Replication{}
	One       = Replication{Limit: 1}
	PerHost   = Replication{PerHost: true}
)

// String spells the replication as a cell would.
func (r Replication) String() string {
	switch {
	case r.Pinned != nil:
		return fmt.Sprintf("Limited(%d)", len(*r.Pinned))
	case r == Unlimited:
		return "Unlimited"
	case r == One:
		return "One"
	case r == PerHost:
		return "Host"
	}
	return fmt.Sprintf("Limited(%d)", r.Limit)
}
