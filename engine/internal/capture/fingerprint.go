package capture

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A Fingerprint holds a digest for each named part, such as "variable step" or
// "function weight". It means nothing outside the process that made it.
type Fingerprint map[string]uint64

// Fingerprint digests the code, and the captured values as they are now.
func (b *Bundle) Fingerprint() Fingerprint {
	f := Fingerprint{}
	if b.graph == nil {
		return f
	}
	f.addCodeOf(b.roots)
	if b.usesTime() {
		f[zonePart] = maphash.String(seed, strings.Join(localPeriods(), ","))
	}
	all := b.reach(everyRoot)
	digests := map[*variable]uint64{}
	for _, v := range all.variables {
		digests[v] = b.graph.digest(v.Address)
		if v.global {
			f["variable "+v.Name] += digests[v]
		}
	}
	for _, c := range all.closures {
		for _, v := range c.captured {
			f["variable "+v.Name] += mix(digests[v], uint64(uintptr(identity(c.fn))))
		}
	}
	return f
}

// Variable returns the captured variable that a Fingerprint's part stands for, unless there are several or none.
func (b *Bundle) Variable(part string) (found reflect.Value, ok bool) {
	for _, v := range b.reach(everyRoot).variables {
		if "variable "+v.Name == part {
			if ok {
				return found, false
			}
			found, ok = v.Address.Elem(), true
		}
	}
	return found, ok
}

// CodeFingerprint digests only the functions, methods and constants that some closures use.
func CodeFingerprint(code linkage.Code, funcs []reflect.Value) Fingerprint {
	f := Fingerprint{}
	if code != nil && len(funcs) > 0 {
		f.addCodeOf(newGraph(code, nil).analyze(funcs, false))
	}
	return f
}

// BodyFingerprint digests what decides the operators that a loop's body builds:
// its code, and the variables that it reads itself.
func BodyFingerprint(code linkage.Code, body reflect.Value) Fingerprint {
	f := Fingerprint{}
	if code == nil {
		return f
	}
	g := newGraph(code, nil)
	roots := g.analyze([]reflect.Value{body}, true)
	f.addCodeOf(roots)
	if r := roots[0]; r.behaviour != nil {
		for _, access := range r.behaviour.Accesses {
			if access.Slot.Factory == linkage.Parameter {
				continue
			}
			for _, v := range g.variablesAt(r, access.Slot) {
				f["variable "+v.Name] = g.digest(v.Address)
			}
		}
	}
	return f
}

// ParserFingerprint digests the code and the variables with which cells have taught a type to read itself.
func ParserFingerprint(code linkage.Code, t reflect.Type) Fingerprint {
	f := Fingerprint{}
	declarations, variables := parsersOf(code, t)
	f.addCode(declarations)
	for _, v := range variables {
		f["variable "+v.Name] += newGraph(code, nil).digest(v.Address)
	}
	return f
}

func parsersOf(code linkage.Code, t reflect.Type) ([]linkage.Declaration, []linkage.Variable) {
	hasMethods := func(part reflect.Type) bool {
		return part.PkgPath() == "main" && reflect.PointerTo(part).NumMethod() > 0
	}
	if code == nil || !hasPart(t, hasMethods) {
		return nil, nil
	}
	return code.NewLinker().Parsers(t)
}

func (f Fingerprint) addCodeOf(roots []root) {
	for _, r := range roots {
		if r.behaviour != nil {
			f.addCode(r.behaviour.Declarations)
		}
	}
}

// addCode adds up the parts of one name, since their order may be a map's.
func (f Fingerprint) addCode(declarations []linkage.Declaration) {
	for _, declaration := range declarations {
		f[declaration.Name] += maphash.String(seed, declaration.Text)
	}
}

// Changed lists, in order, the parts that differ from an earlier fingerprint.
// Parts that came or went are listed only if no other change explains them.
func (f Fingerprint) Changed(earlier Fingerprint) []string {
	var changed, unmatched []string
	for name, digest := range f {
		if before, ok := earlier[name]; !ok {
			unmatched = append(unmatched, name)
		} else if before != digest {
			changed = append(changed, name)
		}
	}
	for name := range earlier {
		if _, ok := f[name]; !ok {
			unmatched = append(unmatched, name)
		}
	}
	if len(changed) == 0 {
		changed = unmatched
	}
	slices.Sort(changed)
	return changed
}

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }
