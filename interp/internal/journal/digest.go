package journal

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A sample misses a small change in a large value, and to hash all of each result would slow every job. So a value is
// digested in full only when code is about to run that may replace or change it. Its successor is then digested too.

// digestBeforeWrites must be called before f runs.
func (r *Recording) digestBeforeWrites(f function) {
	t, j := r.running, r.journal
	if r.spawned || r.remaking || t.does(catalog.Spawn) {
		return
	}
	var targets []*catalog.Entity
	if f.definition.Statements && f.literal == catalog.NoLiteral {
		targets = slices.Clone(t.step.Variables)
	}
	for ref := range f.refs() {
		if ref.Access&(catalog.Writes|catalog.LendsAddress) != 0 {
			targets = append(targets, ref.Entity)
		}
	}
	for _, e := range targets {
		if v := j.values[e.Name]; v != nil && v.builtOn && (t.declares(e) || t.used[e]&catalog.Writes != 0) {
			j.digest(v)
		}
	}
	fills := slices.DeleteFunc(f.acts(false), func(act catalog.Act) bool { return act.Kind != catalog.Fill })
	if len(targets)+len(fills) > 0 {
		for _, v := range r.suspects(func(e *catalog.Entity) bool { return mayFill(fills, e) }) {
			j.digest(v)
			t.digested[v] = true
		}
	}
}

// mayFill reports whether one of these writes is through a parameter whose type a variable has among its parts.
func mayFill(fills []catalog.Act, e *catalog.Entity) bool {
	return slices.ContainsFunc(fills, func(act catalog.Act) bool {
		filled := strings.TrimLeft(catalog.Plain(act.Name), "*[]")
		return slices.ContainsFunc(partsOf(e), func(part reflect.Type) bool {
			return part.Kind() == reflect.Interface || fits(filled, gotype.Name(part)) || strings.HasPrefix(filled, "$")
		})
	})
}

// digest completes the outcome of a value that its variable holds now.
func (j *Journal) digest(v *Value) {
	o, e := &v.outcome, v.Entity
	if o.sample != 0 && !o.whole && o.digest == 0 && !j.shared[e] && !j.exposed[e] {
		o.digest, o.proof = digestOf(e.Address.Elem())
		j.digested[o.identity()] = true
	}
}

// A traversal is what a sampler needs to get through a value with cycles and shared parts.
type traversal struct {
	// hashes holds those of the pointers, slices and maps that were met, or 0 while the sampler is inside one.
	hashes map[reference]uint64
	// leaves says of a type that its values are small, and lead to no further ones.
	leaves               map[reflect.Type]bool
	cyclic, mapped, deep bool
}

type reference struct {
	address unsafe.Pointer
	length  int
	reflect.Type
}

// mostLinks keeps the digest of a long linked list within the stack.
const mostLinks = 200_000

// digestOf returns 0 for a value whose digest would depend on the order of a map.
func digestOf(v reflect.Value) (digest uint64, proof bool) {
	full := &traversal{hashes: map[reference]uint64{}, leaves: map[reflect.Type]bool{}}
	s := &sampler{full: full}
	digest = s.hash(v, 0)
	if full.mapped && (full.cyclic || full.deep) {
		return 0, false
	}
	return digest | 1, !s.partial && !full.cyclic && !full.deep
}

// hashOnce takes a pointer, a slice or a map.
func (s *sampler) hashOnce(v reflect.Value, depth int) uint64 {
	s.full.mapped = s.full.mapped || v.Kind() == reflect.Map
	if s.full.isSmall(v) {
		return s.hashContents(v, depth)
	}
	key := reference{address: v.UnsafePointer(), Type: v.Type()}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if known, met := s.full.hashes[key]; met {
		s.full.cyclic = s.full.cyclic || known == 0
		return known
	}
	if depth > mostLinks {
		s.full.deep = true
		return 0
	}
	s.full.hashes[key] = 0
	sum := s.hashContents(v, depth) | 1
	s.full.hashes[key] = sum
	return sum
}

func (s *sampler) hashContents(v reflect.Value, depth int) uint64 {
	switch v.Kind() {
	case reflect.Slice:
		return s.hashElements(v, depth)
	case reflect.Map:
		return s.hashEntries(v, depth)
	}
	return hash(s.hash(v.Elem(), depth+1))
}

// isSmall reports whether it is quicker to hash what v refers to again than to remember it.
func (t *traversal) isSmall(v reflect.Value) bool {
	const few = 64
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice && v.Len() > few {
		return false
	}
	element := v.Type().Elem()
	leaf, known := t.leaves[element]
	if !known {
		refers := []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}
		leaf = element.Size() <= 8*few && !slices.ContainsFunc(linkage.Parts(element), func(part reflect.Type) bool {
			return slices.Contains(refers, part.Kind())
		})
		t.leaves[element] = leaf
	}
	return leaf
}

// isPlainData reports whether only the cells change a value of this type, so that it is safe to look into.
func isPlainData(t reflect.Type) bool {
	return isOwn(t) || slices.Contains([]string{"math/big", "bytes", "strings", "image", "container/list"}, t.PkgPath())
}
