//go:build unix

package cluster_test

import (
	"os"
	"path/filepath"
	"testing"
)

const computedAgain = "lost with it; computing the whole cache again"

// loseBetweenJobs kills a peer, and waits until the session knows.
func (s *session) loseBetweenJobs(victim peer) {
	s.t.Helper()
	hosts := s.run("renoir.Hosts()").stdout
	victim.kill()
	eventually(s.t, func() bool { return s.run("renoir.Hosts()").stdout != hosts },
		func() string { return "the peer still counts" })
}

func TestCacheOfALostCacheKeepsItsOldCode(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		keyFile, peers := startCluster(t, "a", "b")
		s := joinSession(t, mode, keyFile, peers)
		s.run(`weights := []int{1, 2}
			func weigh(n int) int { return n * weights[n%2] }
			first := renoir.Range(0, 100).Map(weigh).Shuffle().Cache()
			second := first.Shuffle().Cache()`).want("")
		const listCell = "var all []int\nsecond.Collect(&all)\nslices.Sort(all)\nfmt.Println(all)"
		before := s.run(listCell).stdout
		s.run("weights[1] = 7\nfunc weigh(n int) int { return 0 }").want("", "all, first and second are stale")
		s.loseBetweenJobs(peers[0])
		const stale = "second is stale"
		const older = "the function weigh has changed since the Cache was filled"
		s.run(listCell).want(before, stale, older, computedAgain, computedAgain)
		s.run(listCell).want(before, stale, older)
	})
}

func TestLostCacheThatCannotBeMadeAsItWas(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a")
	s := joinSession(t, "interpret", keyFile, peers)
	path := filepath.Join(t.TempDir(), "words.txt")
	if err := os.WriteFile(path, []byte("one\ntwo\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run("calls := 0\ncounted := renoir.Range(0, 9).Inspect(func(int) { calls++ }).Shuffle().Cache()").
		want("", "calls")
	s.run("lines := renoir.Lines(%q).Shuffle().Cache()", path).want("")
	if err := os.WriteFile(path, []byte("three\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.loseBetweenJobs(peers[0])
	s.run("counted.Count()").want("", "on peer a have been lost with it, and they cannot safely be computed again: Inspect may already have had effects")
	s.run("lines.Count()").want("", `words\.txt has changed; run its cell again`)
	s.run("calls").want("9")
}
