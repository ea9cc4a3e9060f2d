//go:build unix

package cluster_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
)

// whereCell prints each host's name, and the parent of the process that ran its replica.
const whereCell = `
var where []string
renoir.Generate(func(r renoir.Replica, emit func(int)) { emit(r.Index) }).Replication(renoir.Host).
	MapReplica(func(r renoir.Replica, _ int) string { return fmt.Sprint(r.Host, " ", os.Getppid()) }).
	Filter(func(s string) bool { return !strings.HasPrefix(s, "session") }).Collect(&where)
slices.Sort(where)
fmt.Println(renoir.Hosts(), renoir.Replicas(), slices.Compact(where))`

func TestNextJobUsesANewPeer(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		needToolchain(t, mode)
		keyFile, peers := startCluster(t, "a")
		s := newMachine(t).startSession(t, "-mode", mode, "-key-file", keyFile)
		s.run("%join "+peers[0].address).want("", "joined")
		s.run(whereCell).want(fmt.Sprintf("2 4 [a %d]", peers[0].pid()))

		b := newMachine(t).startPeer(t, keyFile, "b", "-join", peers[0].address, "-cores", "3")
		row := regexp.MustCompile(`b +` + b.address + ` +3 +\w+/\w+ +alive`)
		eventually(t, func() bool { return row.MatchString(s.run("%peers").stdout) },
			func() string { return "b is not listed" })
		s.run(whereCell).want(fmt.Sprintf("3 7 [a %d b %d]", peers[0].pid(), b.pid()))
		if stats := s.run("%stats").stdout; !regexp.MustCompile(`(?s)\bsession\b.*\ba\b.*\bb\b`).MatchString(stats) {
			t.Errorf("the statistics do not name the hosts:\n%s", stats)
		}

		s.run("%leave").want("", "left")
		s.run(whereCell).want("1 2 []")
		eventually(t, func() bool { return b.stored() == nil },
			func() string { return fmt.Sprint("b still has ", b.stored()) })
	})
}

func TestPrintsAndFailuresComeBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a")
		s := joinSession(t, mode, keyFile, peers)
		s.run(`func job(does string) {
			renoir.Range(0, 4).Filter(func(n int) bool {
				switch {
				case n != 3:
				case does == "print":
					fmt.Println("out", n)
					fmt.Fprintln(os.Stderr, "err", n)
				case does == "panic":
					panic("no good")
				case does == "stall":
					fmt.Println("process", os.Getpid())
					time.Sleep(time.Hour)
				}
				return true
			}).Count()
		}`).want("")
		s.run(`job("print")`).want("out 3", `^\[a\] err 3`)
		s.run(`job("panic")`).want("", "cell:9:.*Filter panicked on the element 3 on peer a: no good")
		s.send(`job("stall")`)
		sendSignal(t, s.awaitProcesses(1)[0], "KILL")
		s.outcome().wantStderr("the job process on peer a was killed")
		s.run(`job("nothing")`).want("")
	})
}

// Auto mode may run the first attempt on trial. Whichever way it goes, effects and prints happen once.
func TestAutoModeUsesPeers(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a")
	s := joinSession(t, "auto", keyFile, peers)
	got := s.run(`var parents []int
		renoir.Range(0, 4).Map(func(n int) int {
			if n == 3 {
				fmt.Println("once")
			}
			return os.Getppid()
		}).ForEach(func(pid int) { parents = append(parents, pid) })
		fmt.Println(len(parents), slices.Contains(parents, %d))`, peers[0].pid())
	if got.stdout != "once\n4 true" {
		t.Errorf("got %+v", got)
	}
}

func TestInterruptStopsEveryHost(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a", "b")
		s := joinSession(t, mode, keyFile, peers)
		s.send(spinCell)
		processes := s.awaitProcesses(2)
		sendSignal(t, s.pid(), "INT")
		s.outcome().wantStderr("interrupted")
		awaitExit(t, processes...)
		s.run("renoir.Range(0, 100).Shuffle().Count()").want("100")
	})
}

// spinCell never ends, and names the process of each peer.
const spinCell = `
renoir.Generate(func(r renoir.Replica, emit func(int)) {
	if r.Host != "session" && r.Index%2 == 0 {
		fmt.Println("process", os.Getpid())
	}
	for {
		time.Sleep(time.Millisecond)
	}
}).Count()`

func TestPeersDropAKilledSession(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s := joinSession(t, "native", keyFile, peers)
	s.run("kept := renoir.Range(0, 1000).Cache()").want("")
	s.send(spinCell)
	processes := s.awaitProcesses(2)
	if peers[0].stored() == nil {
		t.Fatal("the peer holds nothing for the session")
	}
	s.kill()
	awaitExit(t, processes...)
	for _, p := range peers {
		eventually(t, func() bool { return p.stored() == nil },
			func() string { return fmt.Sprint("a peer still has ", p.stored()) })
	}
	joinSession(t, "interpret", keyFile, peers).run("renoir.Range(0, 100).Shuffle().Count()").want("100")
}

func TestLocalPeersDieWithTheirSession(t *testing.T) {
	t.Parallel()
	s := newMachine(t).startSession(t, "-mode", "interpret", "-local-peers", "2")
	s.send(spinCell)
	processes := s.awaitProcesses(2)
	s.kill() // waits for the peers too, since they share its standard error
	awaitExit(t, processes...)
	if left, _ := filepath.Glob(filepath.Join(s.machine.temporary, "renoir-peer-*")); left != nil {
		t.Errorf("the peers have left %v", left)
	}
}

func TestTwoSessionsShareThePeers(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	first, second := joinSession(t, "native", keyFile, peers), joinSession(t, "interpret", keyFile, peers)
	// The same names and the same job, with other code and other data.
	const prelude = "type Row struct{ N %s }\nfunc weigh(r Row) int { return %s }\nrows := renoir.Range(0, %d).Map(func(n int) Row { return Row{%[1]s(n)} }).Cache()"
	const sum = "var sum int\nrows.Shuffle().Map(weigh).ReduceAssoc(func(a, b int) int { return a + b }).Last(&sum)\nsum"
	first.send(prelude, "int", "r.N", 1000)
	second.send(prelude, "float64", "-int(r.N)", 100)
	first.outcome().want("")
	second.outcome().want("")

	// One session's job holds on every peer while the other's runs, and then its death takes nothing from the other.
	second.run(sum).want("-4950")
	second.send(spinCell)
	processes := second.awaitProcesses(2)
	first.run(sum).want("499500")
	second.kill()
	awaitExit(t, processes...)
	first.run(sum).want("499500")
}
