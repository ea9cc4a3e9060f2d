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

// DecimalSketch returns a type that keeps apart all decimals with so many digits, of which scale follow the point.
func DecimalSketch(precision, scale int) string {
	switch {
	case scale == 0 && precision <= 18:
		return "int"
	case precision <= 15:
		return "float64"
	}
	return "string"
}
