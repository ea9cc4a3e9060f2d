package build

import (
	"context"

	"github.com/renoir-go/renoir/internal/gotool"
)

// settings returns every variable that changes what the go command builds.
// A program is static, so that it runs on any peer, unless a package of its own needs C.
func settings(platform Platform, cgo bool) []string {
	env := append(gotool.Settings(platform.OS, platform.Arch), "GOFLAGS=-mod=readonly", "GOPROXY=off")
	if cgo {
		return append(env, "CGO_ENABLED=1")
	}
	return append(env, "CGO_ENABLED=0", "GO_EXTLINK_ENABLED=0")
}

// runGo runs the go command in a folder inside the cache's, and returns its output.
func runGo(ctx context.Context, folder string, env []string, arguments ...string) (string, error) {
	return gotool.Command{Dir: folder, Env: env, Scratch: folder}.Run(ctx, arguments...)
}
