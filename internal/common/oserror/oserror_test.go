package oserror

import (
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestCauseNamesNoSystemCall(t *testing.T) {
	err := &fs.PathError{Op: "write", Path: "a", Err: os.NewSyscallError("copy_file_range", syscall.ENOSPC)}
	if got := Cause(err); got.Error() != syscall.ENOSPC.Error() {
		t.Errorf("the cause is %q", got)
	}
}
