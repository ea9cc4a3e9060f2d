// Package condition describes when a Filter's closure may return true, as far as its source
// shows that. A file's statistics can then rule out rows that nobody has to read.
package condition

import (
	"cmp"
	"slices"
	"time"
)

// A Condition holds for every row that a closure accepts, and perhaps for others. The zero one always holds.
type Condition struct {
	Kind  Kind
	Parts []Condition // of All and Any

	// The rest is for Compare, which holds if comparing a struct's field with the value has one of the outcomes.
	Field    int
	Outcomes Outcomes
	// Value is an int64, a float64, a string or a time.Time. Anything else stands for one that is not known yet.
	Value any
}

// A Kind says how a Condition is made.
type Kind uint8

// The kinds. All of no parts always holds, and Any of no parts never does.
const (
	All Kind = iota
	Any
	Compare
)

// Outcomes is a set of the ways in which two values can compare.
type Outcomes uint8

// The outcomes. A NaN is Unordered with everything.
const (
	Less Outcomes = 1 << iota
	Equal
	Greater
	Unordered
)

// Not returns the other outcomes.
func (o Outcomes) Not() Outcomes { return o ^ (Less | Equal | Greater | Unordered) }

// Swapped returns the outcomes for the two values in the other order.
func (o Outcomes) Swapped() Outcomes { return o&(Equal|Unordered) | (o&Less)<<2 | (o&Greater)>>2 }

// Bounds gives the least and the greatest value that a field has in some rows, of the
// types that a Condition's Value can have, or nil if it cannot tell. It may leave out NaNs.
type Bounds func(field int) (least, greatest any)

// MayHold reports false only if no row within the bounds meets the condition.
func (c Condition) MayHold(bounds Bounds) bool {
	switch c.Kind {
	case All:
		return !slices.ContainsFunc(c.Parts, func(part Condition) bool { return !part.MayHold(bounds) })
	case Any:
		return slices.ContainsFunc(c.Parts, func(part Condition) bool { return part.MayHold(bounds) })
	}
	least, greatest := bounds(c.Field)
	low, knowsLow := compare(least, c.Value)
	high, knowsHigh := compare(greatest, c.Value)
	_, isFloat := c.Value.(float64)
	return !knowsLow || !knowsHigh ||
		c.Outcomes&Less != 0 && low < 0 ||
		c.Outcomes&Equal != 0 && low <= 0 && high >= 0 ||
		c.Outcomes&Greater != 0 && high > 0 ||
		c.Outcomes&Unordered != 0 && isFloat
}

// RulesOut reports whether there could be bounds within which the condition does not hold.
func (c Condition) RulesOut() bool {
	switch c.Kind {
	case All:
		return slices.ContainsFunc(c.Parts, Condition.RulesOut)
	case Any:
		return !slices.ContainsFunc(c.Parts, func(part Condition) bool { return !part.RulesOut() })
	}
	return true
}

// WithValues returns a copy in which resolve has replaced each Value.
func (c Condition) WithValues(resolve func(value any) any) Condition {
	if c.Kind == Compare {
		c.Value = resolve(c.Value)
	}
	c.Parts = slices.Clone(c.Parts)
	for i := range c.Parts {
		c.Parts[i] = c.Parts[i].WithValues(resolve)
	}
	return c
}

func compare(a, b any) (order int, ok bool) {
	switch a := a.(type) {
	case int64:
		return compareAs(a, b)
	case float64:
		return compareAs(a, b)
	case string:
		return compareAs(a, b)
	case time.Time:
		b, ok := b.(time.Time)
		return a.Compare(b), ok
	}
	return 0, false
}

func compareAs[T cmp.Ordered](a T, other any) (order int, ok bool) {
	b, ok := other.(T)
	return cmp.Compare(a, b), ok && a == a && b == b // a NaN differs from itself
}
