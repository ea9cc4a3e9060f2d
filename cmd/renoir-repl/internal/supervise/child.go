package supervise

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// drainLimit bounds the wait for the end of a dead child's pipe, which a
// process that a cell started may still hold open.
const drainLimit = 200 * time.Millisecond

// A child is the supervisor's handle on a session's process.
type child struct {
	cmd     *exec.Cmd
	orders  *os.File
	encoder *gob.Encoder
	reports chan report // closed when the process has ended
	prints  *os.File    // the reading end of diverted prints, or nil
	trace   traceFilter
	owned   []*os.File
}

func startChild(config Config, scratch string) (_ *child, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(program, os.Args[1:]...), reports: make(chan report)}
	var theirs []*os.File
	pipe := func() (r, w *os.File) {
		r, w, failure := os.Pipe()
		err = errors.Join(err, failure)
		return r, w
	}
	defer func() {
		closeAll(theirs)
		if err != nil {
			c.close()
		}
	}()

	theirOrders, orders := pipe()
	reports, theirReports := pipe()
	c.orders, c.encoder = orders, gob.NewEncoder(orders)
	c.owned, theirs = []*os.File{orders, reports}, []*os.File{theirOrders, theirReports}
	inherited := []*os.File{ordersFile: theirOrders, reportsFile: theirReports, stderrFile: os.Stderr}
	c.cmd.Stdout = os.Stdout
	if config.DivertPrints {
		r, w := pipe()
		c.prints, c.cmd.Stdout = r, w
		c.owned, theirs, inherited = append(c.owned, r), append(theirs, w), append(inherited, os.Stdout, r, w)
	}
	if err != nil {
		return nil, err
	}
	if config.Stdin != nil {
		c.cmd.Stdin = config.Stdin
	}
	c.trace = traceFilter{rest: os.Stderr, showTrace: os.Getenv("GOTRACEBACK") != ""}
	c.cmd.Args[0], c.cmd.Stderr, c.cmd.WaitDelay = os.Args[0], &c.trace, drainLimit
	descriptors, err := bequeath(c.cmd, inherited)
	if err != nil {
		return nil, err
	}
	c.cmd.Env = append(os.Environ(), filesVariable+"="+strings.Join(descriptors, ","), scratchVariable+"="+scratch)
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	go c.readReports(reports)
	return c, nil
}

func (c *child) readReports(from io.Reader) {
	defer close(c.reports)
	decoder := gob.NewDecoder(from)
	for {
		var r report
		if decoder.Decode(&r) != nil {
			return
		}
		c.reports <- r
	}
}

// send blocks while the child does not read. It fails only if the child has
// died, which the end of its reports tells.
func (c *child) send(o order) { _ = c.encoder.Encode(o) }

// hangUp tells the child to tidy up and exit.
func (c *child) hangUp() { c.orders.Close() }

func (c *child) kill() { _ = c.cmd.Process.Kill() }

// wait returns how the process ended, and the start of the trace that Go wrote, if any.
func (c *child) wait() (*os.ProcessState, string) {
	// Its reports have ended, so it is exiting, or else beyond our reach.
	defer time.AfterFunc(shutdownLimit, c.kill).Stop()
	_ = c.cmd.Wait() // the state says more than the error
	return c.cmd.ProcessState, c.trace.finish()
}

func (c *child) rescuePrints(to io.Writer) {
	if c.prints == nil {
		return
	}
	left := make(chan []byte, 1)
	go func() {
		buffer := make([]byte, 1<<16) // as much as a pipe holds
		n, _ := c.prints.Read(buffer)
		left <- buffer[:n]
	}()
	select {
	case text := <-left:
		_, _ = to.Write(text)
	case <-time.After(drainLimit):
	}
}

func (c *child) close() { closeAll(c.owned) }

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
