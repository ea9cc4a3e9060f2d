package summary

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// listChunk is the most values that one partial result has in a list, so that a large group can wait on disk.
const listChunk = 128

// listSlab is the most values that lists share memory for. A list that waits keeps all of them alive, uncounted.
const listSlab = 16 * listChunk

// cachedNumbers is about how many a processor's cache holds, with their slots.
const cachedNumbers = 1 << 16

// A gatherer holds one replica's partial results.
type gatherer struct {
	c       *flow.Context
	account *state.Account
	table   *state.Table
	keys    batch.Column
	fillers []keyFiller
	adders  []adder
	offsets []uintptr // of the adders' parts
	lists   []*list
	some    batch.Batch
	// keepsLatest says that some part holds a string as it came. The others that pick one copy it.
	keepsLatest bool
}

// An adder takes a batch into one part of the results in its elements' slots.
type adder func(b *batch.Batch, slots []int32, parts cells)

// Gather returns the operator that emits partial results, with their keys.
func Gather(c *flow.Context) flow.Operator {
	plan, shape := flow.Params[Plan](c), c.Shape()
	g := &gatherer{c: c, account: c.NewAccount(), keys: batch.NewColumn(shape.Key)}
	g.renew()
	for i := range plan.Keys {
		g.fillers = append(g.fillers, newKeyFiller(c, plan.Keys, i))
	}
	for i, part := range plan.Parts {
		field := shape.Value.Real.Field(i)
		g.adders, g.offsets = append(g.adders, g.newAdder(part, field)), append(g.offsets, field.Offset)
	}
	return flow.Operator{Push: g.push, End: func() {
		if len(plan.Keys) == 0 { // there is one row even if there were no elements
			g.keys.Truncate(0)
			g.keys.Extend(1)
			g.table.Insert(&g.keys)
		}
		g.flush()
	}}
}

// stretch is the number of elements whose partial results stay in the nearest cache while one adder follows another.
const stretch = 256

func (g *gatherer) push(b *batch.Batch) {
	if g.keepsLatest {
		b = g.account.Separate(b)
	}
	for lo := 0; lo < b.Len(); lo += stretch {
		g.some = b.Slice(lo, min(lo+stretch, b.Len()))
		g.c.With(&g.some, func() { g.add(&g.some) })
	}
	if g.account.MustSpill(g.bytes) {
		g.flush()
	}
	// Numbers are divided by key soonest while they are in the cache, once there are enough to fill each key's lists.
	for _, l := range g.lists {
		if l.numbers >= max(cachedNumbers, 2*listChunk*g.table.Len()) {
			g.c.At = flow.None
			l.emit(g.c, new(g.table.Keys()))
		}
	}
}

func (g *gatherer) add(b *batch.Batch) {
	g.keys.Truncate(0)
	g.keys.Extend(b.Len())
	for _, fill := range g.fillers {
		fill(b, &g.keys)
	}
	known := g.table.Len()
	slots := g.table.Insert(&g.keys)
	g.account.PackKeys(g.table.Index, known)
	if g.table.Len() >= state.ManyKeys {
		g.table.Values.PrefetchAt(slots)
	}
	parts := cellsOf(&g.table.Values)
	for i, add := range g.adders {
		parts.offset = g.offsets[i]
		add(b, slots, parts)
	}
}

func (g *gatherer) bytes() int64 {
	bytes := g.table.Bytes()
	for _, l := range g.lists {
		bytes += l.bytes()
	}
	return bytes
}

// flush hands on all that has been gathered, and gives back its memory.
func (g *gatherer) flush() {
	g.c.At = flow.None
	keys := g.table.Keys()
	g.c.EmitAll(batch.Batch{Keys: keys, Values: g.table.Values})
	for _, l := range g.lists {
		l.emit(g.c, &keys)
	}
	g.renew()
	g.account.Release()
}

func (g *gatherer) renew() {
	shape := g.c.Shape()
	g.table = &state.Table{Index: state.NewIndex(shape.Key), Values: batch.NewColumn(shape.Value)}
}

func (g *gatherer) newAdder(part Part, field reflect.StructField) adder {
	if part.Kind == Rows {
		return countRows
	}
	r := newReader(g.c, part.Path)
	switch part.Kind {
	case Present:
		return eachValue(r.skipping(), func(count, _ unsafe.Pointer) { *(*int64)(count)++ })
	case IntegerSum:
		return addingIntegers(r)
	case FloatSum, Spread:
		return addingFloats(r, part.Kind)
	case Numbers, Values:
		l := newList(r, part.Kind, field, g.account)
		g.lists = append(g.lists, l)
		return l.add
	}
	g.keepsLatest = g.keepsLatest || part.Kind == Latest && batch.TypeOf(field.Type).HasStrings()
	return eachValue(r.skipping(), picker(part.Kind, field.Type))
}

func eachValue(r *reader, add func(part, value unsafe.Pointer)) adder {
	return func(b *batch.Batch, slots []int32, parts cells) {
		found := r.read(b)
		for i, slot := range slots {
			if value := found.at(i); value != nil {
				add(parts.at(int(slot)), value)
			}
		}
	}
}

func countRows(_ *batch.Batch, slots []int32, parts cells) {
	first, stride := parts.steps()
	for _, slot := range slots {
		*nth[int64](first, stride, slot)++
	}
}

func addingIntegers(r *reader) adder {
	n, signs := &numbers[int64]{reader: r}, ^uint64(0)
	if reflect.Zero(r.typ).CanUint() {
		signs = 0
	}
	return func(b *batch.Batch, slots []int32, parts cells) {
		n.load(b, slots)
		sumIntegers(n.values, signs, n.slots, parts)
	}
}

func addingFloats(r *reader, kind Kind) adder {
	n, add := &numbers[float64]{reader: r}, sumFloats
	if kind == Spread {
		add = spreadFloats
	}
	return func(b *batch.Batch, slots []int32, parts cells) {
		n.load(b, slots)
		add(n.values, n.slots, parts)
	}
}

// Outside closures, these loops have their calls inlined and keep all in registers.

func sumIntegers(values []int64, signs uint64, slots []int32, parts cells) {
	first, stride := parts.steps()
	for i, x := range values {
		nth[integerSum](first, stride, slots[i]).add(integerSum{uint64(x>>63) & signs, uint64(x), 1})
	}
}

func sumFloats(values []float64, slots []int32, parts cells) {
	first, stride := parts.steps()
	for i, x := range values {
		sum := nth[floatSum](first, stride, slots[i])
		sum.add(x)
		sum.count++
	}
}

func spreadFloats(values []float64, slots []int32, parts cells) {
	first, stride := parts.steps()
	for i, x := range values {
		nth[spread](first, stride, slots[i]).add(x)
	}
}

// picker returns a function that offers a value to a part, of an Optional type. Of equal values the first stays.
func picker(kind Kind, optional reflect.Type) func(part, value unsafe.Pointer) {
	t, offset := optional.Field(1).Type, optional.Field(1).Offset
	compare, assign := state.ComparatorOf(t), copierOf(t)
	if t.Kind() == reflect.String && kind != Latest { // it may be a small part of a large text
		assign = func(to, from unsafe.Pointer) { *(*string)(to) = strings.Clone(*(*string)(from)) }
	}
	return func(part, value unsafe.Pointer) {
		held := unsafe.Add(part, offset)
		if !*(*bool)(part) || kind == Latest ||
			kind == Least && compare(value, held) < 0 || kind == Greatest && compare(value, held) > 0 {
			*(*bool)(part) = true
			assign(held, value)
		}
	}
}

// A list holds the values of a part that needs them all, with their slots, apart from the table.
type list struct {
	field   reflect.StructField
	numbers int // held, if its kind is Numbers
	add     adder
	bytes   func() int64
	entries func() (slots []int32, values batch.Column) // it forgets them
}

func newList(r *reader, kind Kind, field reflect.StructField, account *state.Account) *list {
	l, element := &list{field: field}, batch.TypeOf(field.Type.Elem())
	if kind == Values {
		l.keepDistinct(r.skipping(), element, account)
		return l
	}
	n := &numbers[float64]{reader: r}
	var slots []int32
	var values []float64
	l.add = func(b *batch.Batch, batchSlots []int32, _ cells) {
		n.load(b, batchSlots)
		slots = append(batch.Reserve(slots, len(slots)+len(n.slots)), n.slots...)
		values = append(batch.Reserve(values, len(slots)), n.values...)
		l.numbers = len(values)
	}
	l.bytes = func() int64 { return 24 * int64(len(slots)) } // with the copy that emit makes
	l.entries = func() ([]int32, batch.Column) {
		allSlots, all := slots, batch.FromUnderlying(element, values)
		slots, values, l.numbers = nil, nil, 0
		if len(allSlots) <= 2*cachedNumbers { // emit copies them before more come
			slots, values = allSlots[:0], batch.Underlying[float64](&all)[:0]
		}
		return allSlots, all
	}
	return l
}

// keepDistinct holds each pair of a slot and a value once.
func (l *list) keepDistinct(r *reader, element *batch.Type, account *state.Account) {
	pair := batch.TypeOf(StructOf(reflect.TypeFor[int32](), element.Real))
	offset, assign := pair.Real.Field(1).Offset, copierOf(element.Real)
	index, pairs := state.NewIndex(pair), batch.NewColumn(pair)
	l.add = func(b *batch.Batch, slots []int32, _ cells) {
		found, count := r.read(b), 0
		pairs.Truncate(0)
		pairs.Extend(len(slots))
		for i, slot := range slots {
			if value := found.at(i); value != nil {
				*(*int32)(pairs.Pointer(count)) = slot
				assign(unsafe.Add(pairs.Pointer(count), offset), value)
				count++
			}
		}
		pairs.Truncate(count)
		known := index.Len()
		index.Insert(&pairs)
		account.PackKeys(index, known)
	}
	l.bytes = func() int64 { return 2 * index.Bytes() }
	l.entries = func() ([]int32, batch.Column) {
		distinct, values := index.Keys(), batch.NewColumn(element)
		slots := make([]int32, distinct.Len())
		values.Extend(len(slots))
		for i := range slots {
			slots[i] = *(*int32)(distinct.Pointer(i))
			assign(values.Pointer(i), unsafe.Add(distinct.Pointer(i), offset))
		}
		index = state.NewIndex(pair)
		return slots, values
	}
}

// anySlice is the header of a slice, whatever its elements are.
type anySlice = []struct{}

// oneZero returns a column with a single zero value.
func oneZero(t *batch.Type) batch.Column {
	column := batch.NewColumn(t)
	column.Extend(1)
	return column
}

// emit hands on the values in partial results that hold nothing else.
func (l *list) emit(c *flow.Context, keys *batch.Column) {
	slots, unsorted := l.entries()
	order, ends := state.BySlot(slots, keys.Len())
	out, blank, start := c.Shape().Empty(), oneZero(c.Shape().Value), 0
	values, slab := batch.NewColumn(unsorted.Type()), batch.NewColumn(unsorted.Type())
	for slot, end := range ends {
		for ; start < int(end); start += values.Len() {
			at := start % listSlab
			if at == 0 {
				slab = batch.NewColumn(unsorted.Type())
				slab.Gather(&unsorted, order[start:min(start+listSlab, len(order))])
			}
			values = slab.Slice(at, min(at+listChunk, at+int(end)-start, listSlab))
			out.Keys.AppendOne(keys, slot)
			out.Values.AppendOne(&blank, 0)
			field := unsafe.Add(out.Values.Pointer(out.Len()-1), l.field.Offset)
			*(*anySlice)(field) = batch.Underlying[struct{}](&values)
		}
		if out.Len() >= c.BatchSize() || slot == keys.Len()-1 {
			c.EmitAll(*out)
			out.Reset()
		}
	}
}
