//go:build linux || darwin

package process

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"
)

const shortTimeout = looks * time.Millisecond

func TestStoppedProcessIsKilled(t *testing.T) {
	p := start(t, "spin", io.Discard)
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	p.killIfFrozen(shortTimeout)
	_, _ = io.Copy(io.Discard, p)
	if cause := p.Cause(); !p.Frozen() || !strings.Contains(cause, "stopped by a signal") {
		t.Errorf("the process %s", cause)
	}
}

func TestBusyAndSilentProcessIsLeftAlone(t *testing.T) {
	p := start(t, "spin", io.Discard)
	time.AfterFunc(10*shortTimeout, func() { _, _ = p.Write([]byte{0}) })
	p.killIfFrozen(shortTimeout)
	if cause := p.Cause(); p.Frozen() || cause != "ended with status 0" {
		t.Errorf("the process %s", cause)
	}
}
