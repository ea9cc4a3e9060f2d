// Package oserror words failures of the file system.
package oserror

import (
	"errors"
	"io/fs"
	"os"
)

// Cause strips an error of its operation and of its paths, which may be temporary or absolute ones.
func Cause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return Cause(inner.Err)
	}
	if inner, ok := err.(*os.SyscallError); ok { //nolint:errorlint // a network error that wraps one names the address
		return inner.Err
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		return inner.Err
	}
	return err
}
