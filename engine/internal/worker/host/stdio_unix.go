//go:build unix

package host

import (
	"errors"
	"os"
	"syscall"
)

// takeStandardFiles moves the standard input and output to other descriptors, where C code does not look for them.
func takeStandardFiles() (duplex, error) {
	in, inErr := takeDescriptor(syscall.Stdin, "input")
	out, outErr := takeDescriptor(syscall.Stdout, "output")
	return duplex{in, out}, errors.Join(inErr, outErr)
}

func takeDescriptor(descriptor int, name string) (*os.File, error) {
	moved, err := syscall.Dup(descriptor)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(moved)
	return os.NewFile(uintptr(moved), name), discard(descriptor)
}

func discard(descriptor int) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(dup2(int(null.Fd()), descriptor), null.Close())
}

// redirectStdout makes a pipe the standard output, until its result closes that.
func redirectStdout(pipe *os.File) (closeStdout func(), err error) {
	closeStdout = func() { _ = errors.Join(discard(syscall.Stdout), pipe.Close()) } // the job has ended
	return closeStdout, dup2(int(pipe.Fd()), syscall.Stdout)
}
