//go:build !linux

package process

import "os"

// widen does nothing where a pipe's size is fixed.
func widen(*os.File) {}
