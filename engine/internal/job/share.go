package job

import (
	"unique"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/remote"
)

// ShareValues is for a packed plan that is kept after its job, and must precede that. Its captured
// values then take no memory for the stretches that other such plans have too, as a sweep's do.
func (p *Plan) ShareValues() {
	const worthSharing = 1 << 20
	if p.packed == nil || len(p.packed.Values) < worthSharing {
		return
	}
	for _, part := range remote.Cut(p.packed.Values) {
		p.packed.shared = append(p.packed.shared, unique.Make(string(part)))
	}
	p.packed.Values = nil
}

// withValues puts shared values together again, for as long as the caller needs them.
func (p *packed) withValues() *capture.Packed {
	if p.shared == nil {
		return p.Packed
	}
	size := 0
	for _, part := range p.shared {
		size += len(part.Value())
	}
	whole := *p.Packed
	whole.Values = make([]byte, 0, size)
	for _, part := range p.shared {
		whole.Values = append(whole.Values, part.Value()...)
	}
	return &whole
}
