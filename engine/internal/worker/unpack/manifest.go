package unpack

import (
	"encoding/binary"
	"errors"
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

func (m *Manifest) lists() []*[]int { return []*[]int{&m.Closures, &m.Funcs, &m.Globals, &m.States} }

// Append appends the manifest's encoding.
func (m *Manifest) Append(dst []byte) []byte {
	for _, list := range m.lists() {
		dst = binary.AppendVarint(dst, int64(len(*list)))
		for _, n := range *list {
			dst = binary.AppendVarint(dst, int64(n))
		}
	}
	return dst
}

// read decodes a manifest, checks it against the table and returns what follows it.
func (m *Manifest) read(src []byte, table Table) (rest []byte, err error) {
	next := func(least, limit int) int {
		n, size := binary.Varint(src)
		if size <= 0 || n < int64(least) || n >= int64(limit) {
			err = errDamaged
			return 0
		}
		src = src[size:]
		return int(n)
	}
	list := func(least, limit int) []int {
		numbers := make([]int, next(0, len(src)))
		for i := range numbers {
			numbers[i] = next(least, limit)
		}
		return numbers
	}
	m.Closures = list(0, len(table.Factories))
	m.Funcs = list(Absent, len(m.Closures))
	m.Globals = list(0, len(table.Globals))
	m.States = list(0, len(table.Types))
	return src, err
}
