//go:build unix

package secret

import (
	"io/fs"
	"os"
	"syscall"
)

// openToOthers lets a group pass if the file is another user's:
// that is how systemd and Kubernetes hand a service its secrets.
func openToOthers(info fs.FileInfo) bool {
	others := fs.FileMode(0o006)
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == os.Geteuid() {
		others |= 0o060
	}
	return info.Mode()&others != 0
}
