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
	mark, err := b.warmMark(Here)
	if err == nil && !touch(mark) {
		_, err = b.Build(ctx, blank, Here)
	}
	return err
}

// warmMark is the path of a file which says that some program has been built with this engine and this Go.
func (b *Builder) warmMark(platform Platform) (string, error) {
	folder, err := b.cache.open()
	if err != nil {
		return "", err
	}
	toolchain, err := b.toolchainKey(folder)
	return filepath.Join(folder, markPrefix+digest(nil, EngineDigest(), toolchain, platform.OS, platform.Arch)), err
}
