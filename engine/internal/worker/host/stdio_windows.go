package host

import "os"

// takeStandardFiles replaces them in place, since a package may have kept a pointer to one, as a logger does.
func takeStandardFiles() (duplex, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return duplex{}, err
	}
	in, out := *os.Stdin, *os.Stdout
	*os.Stdin, *os.Stdout = *null, *null
	return duplex{&in, &out}, nil
}

// redirectStdout makes a pipe the standard output, until its result closes that.
func redirectStdout(pipe *os.File) (closeStdout func(), err error) {
	*os.Stdout = *pipe
	return func() { _ = pipe.Close() }, nil
}
