package native

import (
	"context"

	"github.com/renoir-go/renoir/engine/internal/capture"
)

// blank is a program with no closures.
var blank = Program{Bundle: []byte(header + "package main\n\nfunc " + capture.TableFunc +
	"() (factories []func() (any, []any), globals, types []any) { return }\n")}

// Warm has the go command compile and cache what all programs have in common, unless
// that has been done. It takes seconds, which the first job would otherwise wait for.
func (b *Builder) Warm(ctx context.Context) error {
	_, err := b.Build(ctx, blank, Here)
	return err
}
