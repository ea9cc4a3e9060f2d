package schedule

// A Graph holds a job's blocks and the exchanges between them.
type Graph struct {
	// Blocks come in the order that data flows, feedback apart.
	Blocks    []Block
	Exchanges []Exchange

	_ struct{}
}

// A Block is a run of operators that one goroutine per replica executes.
type Block struct {
	// Operators have the names by which they were called.
	Operators []string
	// Replication is "Unlimited", "Limited(2)", "One" or "Host".
	Replication string
	Replicas    int
	// Depth counts the loops around the block.
	Depth int
	// InSession says that the block runs in the session, whatever the mode.
	InSession bool

	_ struct{}
}

// An Exchange carries elements from one block to another.
type Exchange struct {
	// From and To are indices into the graph's Blocks.
	From, To int
	// Kind is a word or two, such as "shuffle", "by key", "in order" or "state".
	Kind string
	// Feedback says that it leads from one round of a loop to the next.
	Feedback bool

	_ struct{}
}
