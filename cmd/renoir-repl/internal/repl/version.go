package repl

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// commit is set by the Makefile, since GOFLAGS may keep the go command from recording it.
var commit string

func version() string {
	name, recorded := "(devel)", map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(info.Main.Version, name)
		for _, setting := range info.Settings {
			recorded[setting.Key] = setting.Value
		}
	}
	revision := fmt.Sprintf("%.12s", recorded["vcs.revision"])
	if recorded["vcs.modified"] == "true" {
		revision += "-dirty"
	}
	if revision := cmp.Or(commit, revision); revision != "" {
		name += " commit " + revision
	}
	return fmt.Sprintf("%s %s %s %s/%s", programName, name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
