// Package local runs peers as child processes of a session.
//
// A child is the session's own executable, marked by an environment variable.
// It reads its settings, key included, from standard input, answers with its
// address on standard output, and exits when standard input ends, which the
// system sees to however the session dies.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/peer"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/preamble"
	"github.com/renoir-go/renoir/internal/procgroup"
)

const (
	roleVariable = "RENOIR_LOCAL_PEER"
	startTimeout = time.Minute
	stopTimeout  = 2 * time.Second
)

type settings struct {
	Key    string
	Name   string
	Cores  int
	Memory engine.Size
	Join   []string
}

type answer struct {
	Address string
	Error   string
}

// Peers are running child processes.
type Peers []*child

type child struct {
	address string
	process *os.Process
	stdin   io.Closer
	exited  chan struct{}
}

// Start starts count peers on loopback, and returns once all serve.
func Start(ctx context.Context, key secret.Key, count, cores int, budget engine.Size) (Peers, error) {
	if os.Getenv(roleVariable) != "" {
		return nil, errors.New("a local peer cannot start local peers: main must call RunChildRole first")
	}
	ctx, cancel := link.WithTimeout(ctx, startTimeout)
	defer cancel()
	peers, failures := make(Peers, count), make([]error, count)
	launch := func(i int, join ...string) {
		name := "local-" + strconv.Itoa(i+1)
		s := settings{Key: key.Text(), Name: name, Cores: cores, Memory: budget, Join: join}
		peers[i], failures[i] = start(ctx, s)
		if failures[i] != nil {
			failures[i] = fmt.Errorf("cannot start peer %s: %w", name, failures[i])
		}
	}
	launch(0)
	if failures[0] != nil {
		return nil, failures[0]
	}
	var others sync.WaitGroup
	for i := 1; i < count; i++ {
		others.Go(func() { launch(i, peers[0].address) })
	}
	others.Wait()
	if err := errors.Join(failures...); err != nil {
		peers.Stop()
		return nil, err
	}
	return peers, nil
}

func start(ctx context.Context, s settings) (*child, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(executable)
	cmd.Env = append(os.Environ(), roleVariable+"=1")
	cmd.Stderr = os.Stderr // for a crash; a local peer keeps no log
	procgroup.Isolate(cmd) // Ctrl-C is meant for the job
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{process: cmd.Process, stdin: stdin, exited: make(chan struct{})}
	abandon := context.AfterFunc(ctx, func() { _ = c.process.Kill() })
	var a answer
	err = link.WriteMessage(stdin, s)
	if err == nil {
		err = preamble.Skip(stdout)
	}
	if err == nil {
		err = link.ReadMessage(stdout, &a)
	}
	go func() {
		_ = cmd.Wait() // the session learns of a death from the connection
		close(c.exited)
	}()
	switch {
	case !abandon():
		err = context.Cause(ctx)
	case err != nil:
		err = errors.New("it exited without a word")
	case a.Error != "":
		err = errors.New(a.Error)
	default:
		c.address = a.Address
		return c, nil
	}
	c.stop()
	return nil, err
}

// Addresses lists where the peers listen.
func (peers Peers) Addresses() []string {
	addresses := make([]string, len(peers))
	for i, c := range peers {
		addresses[i] = c.address
	}
	return addresses
}

// Stop ends the peers and waits until they are gone.
func (peers Peers) Stop() {
	var stopping sync.WaitGroup
	for _, c := range peers {
		if c != nil {
			stopping.Go(c.stop)
		}
	}
	stopping.Wait()
}

func (c *child) stop() {
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		_ = c.process.Kill()
		<-c.exited
	}
}

// RunChildRole returns at once unless Start made this process. If it did, it
// serves as a peer and exits.
func RunChildRole() {
	if os.Getenv(roleVariable) == "" {
		return
	}
	os.Unsetenv(roleVariable)
	preamble.End(os.Stdout)
	if err := serve(); err != nil {
		_ = link.WriteMessage(os.Stdout, answer{Error: err.Error()})
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	var s settings
	if err := link.ReadMessage(os.Stdin, &s); err != nil {
		return err
	}
	key, err := secret.Parse(s.Key)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	return peer.Run(ctx, peer.Config{
		Key: key, Listen: "127.0.0.1:0", Name: s.Name, Cores: s.Cores, Memory: s.Memory, Join: s.Join,
		Log:       log.New(io.Discard, "", 0),
		Ready:     func(self link.Identity) { _ = link.WriteMessage(os.Stdout, answer{Address: self.Address}) },
		NoGoodbye: true,
	})
}
