// Package replace writes a file such that a failure leaves the earlier one as it was.
package replace

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// File gives the file at path, or the one that it links to, new contents, and keeps its permissions.
// The error holds only the cause, such as "permission denied".
func File(path string, data []byte) error {
	err := write(path, data)
	if cause := errors.Unwrap(err); cause != nil { // the temporary name would mean nothing to users
		return cause
	}
	return err
}

func write(path string, data []byte) error {
	mode := os.FileMode(0o666)
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() { // a device or a pipe must stay what it is
		return os.WriteFile(path, data, mode)
	}
	if exists {
		mode = old.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), ".renoir-"+rand.Text())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, data, mode); err != nil {
		return err
	}
	if exists {
		_ = os.Chmod(temporary, mode) // past the umask; not every file system has modes
	}
	return os.Rename(temporary, path)
}
