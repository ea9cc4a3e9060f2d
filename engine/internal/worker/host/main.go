package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/common/preamble"
)

// Main is a compiled job's main function. Its operators are keyed as in Deployment.Instances.
func Main(table unpack.Table, operators map[string]flow.Constructor) {
	percent := debug.SetGCPercent(-1) // for askForHugePages
	// With a small heap, the collector would run every few batches. Untouched memory costs nothing.
	ballast := make([]byte, 32<<20)
	askForHugePages()
	debug.SetGCPercent(percent)
	debug.SetMaxStack(256 << 20) // so that endless recursion fails soon, also on many replicas at once
	status := ServeParent(Options{Load: func(d *Deployment) (unpack.Table, []flow.Constructor, error) {
		constructors := make([]flow.Constructor, len(d.Instances))
		for node, instance := range d.Instances {
			constructors[node] = operators[instance]
		}
		return table, constructors, nil
	}})
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// ServeParent serves one job over the process's standard input and output, and returns
// the exit status. It gives closures other files in their place, and so sets Capture.
func ServeParent(options Options) (status int) {
	stream, err := takeStandardFiles()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fatal error:", err)
		return 1
	}
	preamble.End(stream)
	options.Capture = captureStdout
	if err := Serve(stream, options); err != nil {
		if !errors.Is(err, io.EOF) { // otherwise the parent has gone, or has no more interest
			fmt.Fprintln(os.Stderr, "fatal error:", err)
		}
		return 1
	}
	return 0
}

type duplex struct {
	io.Reader
	io.Writer
}

func captureStdout(print func(lines []byte)) (drain func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	closeStdout, err := redirectStdout(w)
	if err != nil {
		return nil, errors.Join(err, r.Close(), w.Close())
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		lines := &LineWriter{Print: print}
		_, _ = io.Copy(lines, r)
		lines.Flush()
	}()
	return func() {
		Stdout.flush()
		closeStdout()
		select {
		case <-drained:
		case <-time.After(4 * StopTimeout): // a process that a closure started may hold the pipe open
		}
	}, nil
}
