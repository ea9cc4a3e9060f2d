// Package plan holds streams as the cells described them.
package plan

import "reflect"

// A Node is an operator in a plan.
type Node struct {
	Key, Value reflect.Type
	Endless    bool
	StatesOf   *Loop
}

// A Loop is one call of Iterate or Replay.
type Loop struct{}

// A Stream is the users' handle on a node.
type Stream struct{ node *Node }

// Node returns nil for a stream that no source has made.
func (s *Stream) Node() *Node {
	if s == nil {
		return nil
	}
	return s.node
}
