package unpack

import (
	"errors"
	"slices"
)

// A Manifest precedes a bundle's captured values and says whose they are:
// first come the variables of each closure, then the globals.
type Manifest struct {
	Closures []int // the factory of each func value
	Funcs    []int // the closure that each of the request's funcs is, or Absent
	Globals  []int // those that have a value
	States   []int // the type of each loop's state
}

// Absent stands for a func that stays in the session.
const Absent = -1

var errDamaged = errors.New("the captured values do not fit the job's code")

func (m *Manifest) fits(table Table) bool {
	within := func(numbers []int, least, limit int) bool {
		return !slices.ContainsFunc(numbers, func(n int) bool { return n < least || n >= limit })
	}
	return within(m.Closures, 0, len(table.Factories)) && within(m.Funcs, Absent, len(m.Closures)) &&
		within(m.Globals, 0, len(table.Globals)) && within(m.States, 0, len(table.Types))
}
