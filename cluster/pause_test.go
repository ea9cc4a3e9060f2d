//go:build unix

package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/link"
)

// pause stops processes for longer than any host may be silent.
func pause(t *testing.T, pids ...int) {
	for _, pid := range pids {
		sendSignal(t, pid, "STOP")
	}
	time.Sleep(link.SilenceLimit + 3*time.Second)
	for _, pid := range pids {
		sendSignal(t, pid, "CONT")
	}
}

// checkPause pauses a session, with some other processes, in the middle of a job. Neither the job nor the
// cache that it reads could be run again. The job sends the session more than its sockets hold.
func (s *session) checkPause(t *testing.T, others ...int) {
	s.run(`numbers := make(chan int, 600)
		for n := range 600 { numbers <- n }
		close(numbers)
		kept := renoir.Chan(numbers).Shuffle().Cache()`).want("")
	s.send(`var texts []string
		kept.Map(func(n int) string {
			if n == 0 {
				fmt.Println("process", os.Getpid())
			}
			for _, err := os.Stat("go on"); err != nil; _, err = os.Stat("go on") {
				time.Sleep(10 * time.Millisecond)
			}
			return strings.Repeat("x", 50_000)
		}).Collect(&texts)
		len(texts)`)
	s.awaitProcesses(1)
	sendSignal(t, s.pid(), "STOP")
	s.machine.write(t, "go on", "")
	pause(t, append(others, s.pid())...)
	s.recovered().want("600")
	s.run("kept.Count()").want("600")
}

// Ctrl-Z stops the session alone, since its peers have process groups of their own.
func TestSuspendedSessionKeepsItsLocalPeers(t *testing.T) {
	t.Parallel()
	newMachine(t).startSession(t, "-mode", "interpret", "-local-peers", "2").checkPause(t)
}

func TestSleepingMachineKeepsItsLocalPeers(t *testing.T) {
	t.Parallel()
	s := newMachine(t).startSession(t, "-mode", "interpret", "-local-peers", "2")
	listed := s.run(`renoir.Range(0, 600).MapReplica(func(r renoir.Replica, _ int) int {
			if r.Host == "session" {
				return 0
			}
			return os.Getppid()
		}).Unique().ForEach(func(pid int) { fmt.Println(pid) })`)
	var peers []int
	for field := range strings.FieldsSeq(listed.stdout) {
		if pid, _ := strconv.Atoi(field); pid > 1 {
			peers = append(peers, pid)
		}
	}
	if len(peers) != 2 {
		t.Fatalf("the peers' processes: %+v", listed)
	}
	s.checkPause(t, peers...)
}
