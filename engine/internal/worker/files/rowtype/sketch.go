package rowtype

// A Sketch is a Go type that would suit some data.
type Sketch struct {
	Name     string // of the column or key
	Type     string // as Go spells it, or one of the constants below
	Nullable bool
	Parts    []*Sketch // a struct's fields, a slice's item, or a map's key and value
	Remark   string
}

// The types that have Parts.
const (
	StructSketch = "struct"
	SliceSketch  = "slice"
	MapSketch    = "map"
)
