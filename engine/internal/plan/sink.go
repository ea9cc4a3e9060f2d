package plan

// A Sink is a node that a job runs for its result. The node runs in the session,
// and keeps its result aside until the whole job has succeeded.
type Sink struct {
	Node *Node
	// Path is the file that it writes, if any.
	Path string
	// Assigns says that Commit sets a variable of the user's.
	Assigns bool
	// Check may still fail the job. It is called for every sink before any Commit.
	Check func() error
	// Commit hands over the result.
	Commit func() error
	// Abort is called in Commit's place if the job fails, whether or not the node has run.
	Abort func()
}

// Settle commits the sinks of a job that has ended or, if its outcome is an error, aborts them.
func Settle(sinks []Sink, outcome error) error {
	for _, sink := range sinks {
		if outcome == nil && sink.Check != nil {
			outcome = sink.Check()
		}
	}
	for _, sink := range sinks {
		switch {
		case outcome == nil && sink.Commit != nil:
			outcome = sink.Commit()
		case outcome != nil && sink.Abort != nil:
			sink.Abort()
		}
	}
	return outcome
}
