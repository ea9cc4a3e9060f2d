package catalog

// A Set of entities has a bit for each ID. A cell may reach thousands, and a map of them would be much of its cost.
// The zero value is empty.
type Set struct{ words []uint64 }

// Has reports whether e is in the set.
func (s *Set) Has(e *Entity) bool {
	word := int(e.ID / 64)
	return word < len(s.words) && s.words[word]&(1<<(e.ID%64)) != 0
}

// Add reports whether e is new to the set.
func (s *Set) Add(e *Entity) bool {
	if s.Has(e) {
		return false
	}
	word := int(e.ID / 64)
	if missing := word + 1 - len(s.words); missing > 0 {
		s.words = append(s.words, make([]uint64, missing)...)
	}
	s.words[word] |= 1 << (e.ID % 64)
	return true
}
