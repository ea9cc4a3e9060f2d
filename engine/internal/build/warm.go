package build

import (
	"context"
	"path/filepath"

	"github.com/renoir-go/renoir/internal/linkage"
)

// blank is a program with no closures.
var blank = Program{Bundle: []byte(header + "package main\n\nfunc " + linkage.TableFunc +
	"() (factories []func() (any, []any), globals, types []any) { return }\n")}

// Warm has the go command compile and cache what all programs have in common, unless
// that has been done. It takes seconds, which the first job would otherwise wait for.
func (b *Builder) Warm(ctx context.Context) error {
	m, err := b.module()
	if err != nil {
		return err
	}
	folder, err := b.cache.open()
	if err == nil && !touch(m.warmMark(folder, Here)) {
		_, err = b.Build(ctx, blank, Here)
	}
	return err
}

// warmMark is the path of a file which says that some program has been built with the module.
func (m module) warmMark(folder string, platform Platform) string {
	return filepath.Join(folder, markPrefix+m.digest+"-"+platform.OS+"-"+platform.Arch)
}
