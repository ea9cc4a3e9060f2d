package capture

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Exceeds is codec.Exceeds for the captured values.
func (b *Bundle) Exceeds(bytes int64) bool {
	var variables []reflect.Value
	for _, v := range b.reach(everyRoot).variables {
		variables = append(variables, v.Address)
	}
	return codec.Exceeds(variables, bytes)
}

// Loan names a variable that a package's function gets and may write to, and that function, if there is one.
func (b *Bundle) Loan() (variable, function string) {
	for _, r := range b.roots {
		if r.behaviour == nil {
			continue
		}
		for _, loan := range r.behaviour.Loans {
			if lent := b.graph.variablesAt(r, loan.Slot); len(lent) > 0 {
				return lent[0].Name, loan.Through
			}
		}
	}
	return "", ""
}
