//go:build unix

package cluster_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// stallPrelude declares stall, which holds up the children of one process for
// good. So a job is sure to be under way when a test does something to that peer.
const stallPrelude = `
victim := %d
func stall() {
	if os.Getppid() == victim {
		fmt.Println("process", os.Getpid())
		time.Sleep(time.Hour)
	}
}`

// shuffleCell sees every element and every replica's index, after an exchange among all hosts.
const shuffleCell = `
type Tally struct{ Count, Sum, Replicas int }
var tally Tally
renoir.Range(0, 30000).Shuffle().
	MapReplica(func(r renoir.Replica, n int) Tally {
		if n > 15000 && n%100 == 0 && r.Index%2 == 0 {
			stall()
		}
		return Tally{1, n, 1 << r.Index}
	}).
	ReduceAssoc(func(a, b Tally) Tally { return Tally{a.Count + b.Count, a.Sum + b.Sum, a.Replicas | b.Replicas} }).Last(&tally)
fmt.Println(tally)`

const shuffleResult = "{30000 449985000 63}"

// loopCell stalls in its fourth round, which an element can tell from its own value.
const loopCell = `
states, items := renoir.Range(0, 600).Map(func(int) int { return 0 }).Iterate(6, 0,
	func(s *renoir.Stream, _ *int) *renoir.Stream {
		return s.Shuffle().MapReplica(func(r renoir.Replica, n int) int {
			if n == 3 && r.Index%2 == 0 {
				stall()
			}
			return n + 1
		})
	},
	func(delta *int, n int) { *delta += n },
	func(state *int, delta int) { *state += delta },
	func(state *int) bool { fmt.Println("state", *state); return true },
)
var all []int
states.Collect(&all)
fmt.Println(all)`

const loopResult = "state 600\nstate 1800\nstate 3600\nstate 6000\nstate 9000\nstate 12600\n[600 1800 3600 6000 9000 12600]"

const (
	startsAgain = `^note: lost peer b \(.*\); running the job again on the hosts that remain`
	// Whether a round has a checkpoint depends on how long it took.
	goesOn = `; (going on from the checkpoint after round \d|running the job again) on the hosts that remain`
)

// startStalled starts a cell, and returns when that is stuck on the victim, with the process that is stuck.
func (s *session) startStalled(victim peer, cell string) (process int) {
	s.t.Helper()
	s.run(stallPrelude, victim.pid()).want("")
	s.send(cell)
	return s.awaitProcesses(1)[0]
}

// recovered waits for a cell that had stalled.
func (s *session) recovered() outcome {
	s.t.Helper()
	o := s.outcome()
	o.stdout = regexp.MustCompile(`process \d+\n?`).ReplaceAllString(o.stdout, "")
	return o
}

func TestPeerKilledBeforeAJob(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s := joinSession(t, "interpret", keyFile, peers)
	s.run("renoir.Hosts()").want("3")
	peers[1].kill()
	// The session may or may not have noticed yet. Even a job with effects runs, since it has made none.
	got := s.run("sum := 0\nrenoir.Range(0, 100).Shuffle().ForEach(func(n int) { sum += n })\nsum")
	if got.stdout != "4950" {
		t.Errorf("got %+v", got)
	}
	s.run("renoir.Hosts()").want("2")
	if listed := s.run("%peers").stdout; !regexp.MustCompile(`\nb .* failed`).MatchString(listed) {
		t.Errorf("the peers are\n%s", listed)
	}
}

func TestPeerKilledInAShuffle(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a", "b")
		s := joinSession(t, mode, keyFile, peers)
		orphan := s.startStalled(peers[1], shuffleCell)
		peers[1].kill()
		s.recovered().want(shuffleResult, startsAgain)
		awaitExit(t, orphan)
		if stats := s.run("%stats").stdout; regexp.MustCompile(`\bb\b`).MatchString(stats) {
			t.Errorf("the statistics name the lost peer:\n%s", stats)
		}
	})
}

func TestPeerKilledInALoop(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a", "b")
		s := joinSession(t, mode, keyFile, peers)
		s.startStalled(peers[1], loopCell)
		peers[1].kill()
		s.recovered().want(loopResult, `^note: lost peer b \(.*\)`+goesOn)
		s.run("renoir.LastLoop().Rounds()").want("6")
	})
}

func TestEveryPeerLeavesDuringAJob(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s := joinSession(t, "auto", keyFile, peers)
	s.startStalled(peers[1], shuffleCell)
	sendSignal(t, peers[0].pid(), "TERM")
	s.await(&s.stderr, "lost peer a")
	sendSignal(t, peers[1].pid(), "TERM")
	if got := s.recovered(); got.stdout != shuffleResult || strings.Count(got.stderr, "lost peer") != 2 {
		t.Errorf("got %+v", got)
	}
	for _, p := range peers {
		if status := p.exitStatus(); status != 0 || p.stored() != nil {
			t.Errorf("a peer ended with status %d, and left %v", status, p.stored())
		}
	}
	if listed := s.run("%peers").stdout; strings.Count(listed, "left") != 2 {
		t.Errorf("the peers are\n%s", listed)
	}
}

func TestFrozenPeer(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s, interrupted := joinSession(t, "native", keyFile, peers), joinSession(t, "interpret", keyFile, peers)
	interrupted.startStalled(peers[1], shuffleCell)
	stuck := s.startStalled(peers[1], loopCell)
	sendSignal(t, peers[1].pid(), "STOP")

	sendSignal(t, interrupted.pid(), "INT")
	interrupted.outcome().wantStderr("interrupted")
	s.recovered().want(loopResult, `^note: lost peer b \(.*no answer for 7s\)`+goesOn)

	// Once it thaws, it drops the old job and serves again.
	sendSignal(t, peers[1].pid(), "CONT")
	awaitExit(t, stuck)
	eventually(t, func() bool { return s.run("renoir.Hosts()").stdout == "3" },
		func() string { return "b does not come back" })
	s.run("victim = -1\n" + shuffleCell).want(shuffleResult)
}

func TestFrozenJobProcess(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s, alone := joinSession(t, "native", keyFile, peers), newMachine(t).startSession(t, "-mode", "native")
	onPeer := s.startStalled(peers[1], shuffleCell)
	alone.run(stallPrelude, alone.pid()).want("")
	alone.send(shuffleCell)
	local := alone.awaitProcesses(1)[0]
	sendSignal(t, onPeer, "STOP")
	sendSignal(t, local, "STOP")

	s.recovered().want(shuffleResult,
		`^note: lost peer b \(its job process was stopped by a signal, .* 7s\); running the job again`)
	alone.outcome().wantStderr("the job process was stopped by a signal")
	awaitExit(t, onPeer, local)
	s.run("renoir.Hosts()").want("3")
}

func TestJobsThatCannotRunAgain(t *testing.T) {
	t.Parallel()
	const stalling = "Map(func(n int) int { stall(); return n })"
	for cause, cell := range map[string]string{
		"Chan cannot give its elements a second time": `numbers := make(chan int, 600)
			for n := range 600 { numbers <- n }
			close(numbers)
			renoir.Chan(numbers).Shuffle().` + stalling + `.Collect(&got)`,
		"Map may already have had effects, since it uses os.Remove": `renoir.Range(0, 600).Map(func(n int) int { os.Remove("nothing"); return n }).` + stalling + `.Collect(&got)`,
		"Inspect may already have had effects, since seen is written by a closure": `seen := 0
			renoir.Range(0, 600).Inspect(func(int) { seen++ }).` + stalling + `.Collect(&got)`,
	} {
		t.Run(strings.Fields(cause)[0], func(t *testing.T) {
			t.Parallel()
			keyFile, peers := startCluster(t, "b")
			s := joinSession(t, "interpret", keyFile, peers)
			s.startStalled(peers[0], "got := []int{7}\n"+cell)
			peers[0].kill()
			want := regexp.MustCompile(fmt.Sprintf(`error: cell:\d+:\d+: lost peer b \(.*\), and the job cannot safely run again: %s`, cause))
			if got := s.outcome().stderr; !want.MatchString(got) {
				t.Errorf("got\n%s\nand not %s", got, want)
			}
			s.run("fmt.Println(got, renoir.Range(0, 5).Count())").want("[7] 5")
		})
	}
}

func TestEffectsThatAreStillToComeAllowARetry(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "b")
	s := joinSession(t, "interpret", keyFile, peers)
	s.startStalled(peers[0], `calls, total := 0, 0
		renoir.Range(0, 100).Inspect(func(int) { stall() }).ReduceAssoc(func(a, b int) int { return a + b }).
			ForEach(func(sum int) { calls++; total += sum })
		fmt.Println(calls, total)`)
	peers[0].kill()
	if got := s.recovered(); got.stdout != "1 4950" || !strings.Contains(got.stderr, "running the job again") {
		t.Errorf("got %+v", got)
	}
}

func TestCacheLostWithItsPeer(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b", "c")
	s := joinSession(t, "interpret", keyFile, peers)
	s.run(`factor := 2
		kept := renoir.Range(0, 800).MapReplica(func(r renoir.Replica, n int) int { return factor*n + r.Count }).Cache()
		factor = 3`).want("")
	const sumCell = "var sum int\nkept.Inspect(func(int) { stall() }).ReduceAssoc(func(a, b int) int { return a + b }).Last(&sum)\nsum"
	want := fmt.Sprint(2*319600 + 8*800)
	s.startStalled(peers[1], sumCell)
	peers[1].kill()
	if got := s.recovered(); got.stdout != want {
		t.Errorf("lost during a job: got %+v, want %s", got, want)
	}
	peers[2].kill()
	eventually(t, func() bool { return s.run("renoir.Hosts()").stdout == "2" },
		func() string { return "c still counts" })
	if got := s.run(sumCell); got.stdout != want {
		t.Errorf("lost between jobs: got %+v, want %s", got, want)
	}
}
