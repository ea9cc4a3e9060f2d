package sketch

// Portable ends a sketch, and returns it as plain data for another to Merge.
func (s *Sketch) Portable() *Sketch {
	s.row, s.places, s.request = nil, nil, Request{}
	for i := range s.Numbers {
		s.Numbers[i].Reader = Reader{}
	}
	for _, c := range s.Columns {
		c.Reader = Reader{}
	}
	return s
}

// Merge takes the sketch of the rows that follow, which must not be used afterwards.
func (s *Sketch) Merge(other *Sketch) {
	if s.Rows == 0 {
		s.Keys = other.Keys
	}
	s.Rows += other.Rows
	s.NotFinite += other.NotFinite
	s.Outside += other.Outside
	s.Overflow = s.Overflow || other.Overflow
	for i := range s.Numbers {
		s.Numbers[i].merge(&other.Numbers[i])
	}
	for i := range s.Labels {
		s.Labels[i].merge(&other.Labels[i])
	}
	s.Cloud.merge(&other.Cloud)
	s.Longest.merge(&other.Longest)
	for _, g := range other.Groups {
		if place, known := s.places[g.identity]; known {
			s.Groups[place].merge(g)
		} else {
			s.admit(g)
		}
	}
	for i, theirs := range other.Columns {
		if c := s.columnLike(theirs, i); c != nil {
			c.merge(theirs)
		}
	}
}

func (s *Sketch) columnLike(theirs *Column, i int) *Column {
	if s.request.Entries == nil {
		return s.Columns[i]
	}
	name, _ := theirs.Entry()
	if place, known := s.places[name]; known {
		return s.Columns[place]
	}
	return s.addEntry(name)
}

func (f *Seen) merge(other *Seen) {
	f.Found = f.Found || other.Found
	f.Skipped += other.Skipped
	f.join(other.Unit, func() any {
		if other.Unit == Other {
			return other.Misfit
		}
		return other.First
	})
}

func (g *Group) merge(other *Group) {
	g.Rows += other.Rows
	for i := range g.Curves {
		g.Curves[i].merge(&other.Curves[i])
	}
	for i := range g.Counts {
		g.Counts[i] += other.Counts[i]
	}
	g.Histogram.Merge(&other.Histogram)
	g.Moments.Merge(other.Moments)
}
