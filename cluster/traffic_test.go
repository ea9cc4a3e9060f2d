package cluster_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A meter passes a peer's TCP connections on, and counts the bytes that go to the peer.
type meter struct {
	address string
	bytes   atomic.Int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return len(p), nil
}

func newMeter(t *testing.T, target string) *meter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	m := &meter{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			closeBoth := sync.OnceFunc(func() { near.Close(); far.Close() })
			go func() { _, _ = io.Copy(io.MultiWriter(m, far), near); closeBoth() }()
			go func() { _, _ = io.Copy(near, far); closeBoth() }()
		}
	}()
	return m
}

// meteredSession has the last of the peers as its seed, and so reaches that one through a meter.
// sent runs a cell and checks that the session has sent that peer about so many megabytes.
func meteredSession(
	t *testing.T, on machine, mode, keyFile string, peers []peer,
) (s *session, sent func(cell, stdout string, least, most float64)) {
	needToolchain(t, mode)
	slices.Reverse(peers)
	m := newMeter(t, peers[0].address)
	peers[0].address = m.address
	s = on.startSession(t, joinFlags(mode, keyFile, peers)...)
	return s, func(cell, stdout string, least, most float64) {
		t.Helper()
		before := m.bytes.Load()
		s.run(cell).want(stdout)
		if got := float64(m.bytes.Load()-before) / 1e6; got < least || got > most {
			t.Errorf("%.2f MB were sent, not %v to %v, for\n%s", got, least, most, cell)
		}
	}
}

func TestProgramsAndLargeValuesCrossOnce(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a")
	s, sent := meteredSession(t, newMachine(t), "native", keyFile, peers)
	s.run(`table := make([]byte, 20e6)
		rand.NewChaCha8([32]byte{}).Read(table)
		func job(step int) int { return renoir.Range(0, 8).Filter(func(n int) bool { return len(table) > 0 && n%step == 0 }).Count() }
		small := renoir.Range(0, 8).Filter(func(n int) bool { return n < 3 })`).want("")
	sent("small.Count()", "3", 1, 10)
	sent("small.Count()", "3", 0, 0.05)
	sent("job(2)", "4", 20, 30)
	sent("job(4)", "2", 0, 4.2) // at most the two pieces at the table's ends
}

func TestWhatCrossesOncePerHost(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	s, sent := meteredSession(t, newMachine(t), "interpret", keyFile, peers)
	s.run(`func blocks(host string) *renoir.Stream {
		return renoir.Generate(func(r renoir.Replica, emit func([]byte)) {
			if r.Host == host {
				emit(make([]byte, 1e6))
			}
		})
	}`).want("")
	// Each host has two replicas, so a host makes 2 MB, and twice that would cross if it were sent to each replica.
	sent(`blocks("session").Broadcast().Count()`, "12", 2, 2.2)
	sent(`blocks("a").Broadcast().Count()`, "12", 0, 0.1) // from peer to peer, past the session
	sent(`states, _ := renoir.Range(0, 6).Replay(4, []byte{},
			func(s *renoir.Stream, state *[]byte) *renoir.Stream { return s.Map(func(int) int { return len(*state) }) },
			func(*int, int) {}, func(*[]byte, int) {},
			func(state *[]byte) bool { *state = make([]byte, 1e6); return true })
		states.Count()`, "4", 3, 3.3)
}

func TestPeerReadsTheSessionsFile(t *testing.T) {
	// The session takes this for the path of its working folder, which leads the peer to its own.
	const ownFolder = "/proc/self/cwd"
	if _, err := os.Stat(ownFolder); err != nil {
		t.Skip("giving the peer a disk of its own takes", ownFolder)
	}
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a")
		here, there := newMachine(t), peers[0].machine
		here.env = []string{"PWD=" + ownFolder}
		s, sent := meteredSession(t, here, mode, keyFile, peers)

		const lines = 10000
		write := func(m machine, last int) {
			var text strings.Builder
			for i := range lines - 1 {
				fmt.Fprintf(&text, "%0999d\n", i)
			}
			fmt.Fprintf(&text, "%0999d\n", last)
			path, date := filepath.Join(m.folder, "numbers.txt"), time.Unix(1e9, 0)
			if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(path, date, date); err != nil {
				t.Fatal(err)
			}
		}
		const cell = `var sum int
			renoir.Lines("numbers.txt").Map(strconv.Atoi).ReduceAssoc(func(a, b int) int { return a + b }).Last(&sum)
			sum`
		want := fmt.Sprint(lines * (lines - 1) / 2)
		write(here, lines-1)
		s.run(cell).want(want)
		sent(cell, want, 5, 7) // its half of the file, and what it reads ahead

		write(there, lines-1)
		sent(cell, want, 0, 0.02)
		write(there, 0) // the same size and date
		sent(cell, want, 0.02, 0.3)

		s.run(`type Row struct{ N int }
			renoir.Range(0, 4).Map(func(n int) Row { return Row{n} }).WriteCSV("part-*.csv")`).want("")
		if parts, _ := filepath.Glob(filepath.Join(here.folder, "part-*.csv")); len(parts) != 4 {
			t.Errorf("the session's folder has %v", parts)
		}
	})
}
