package capture

import (
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/linkage"
)

// vet looks at a call's variables before they are walked.
// A lock in one may guard another, so all their types come first.
func vet(vetter *codec.Vetter, variables []*variable) error {
	for _, v := range variables {
		if what := codec.Refused(v.Address.Type().Elem()); what != "" {
			return cannotCopy(v, what)
		}
	}
	for _, v := range variables {
		what, err := vetter.Vet(v.Address)
		if what != "" {
			return cannotCopy(v, what)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cannotCopy(v *variable, what string) error {
	return fmt.Errorf("%s cannot be copied (it holds %s)", v.Name, what)
}

// Keeper names a package's variable that holds pointers of a type which the call may take or return, if there is one.
// Copies of those would not equal the package's own.
func (b *Bundle) Keeper() string {
	types := slices.Concat(b.request.Types, b.graph.linker.Boxed())
	for _, v := range b.reach(everyRoot).variables {
		types = append(append(types, v.Address.Type().Elem()), v.types...)
	}
	for _, t := range types {
		for _, part := range linkage.Parts(t) {
			if name := keeperOf(part); name != "" {
				return name
			}
		}
	}
	return ""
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
