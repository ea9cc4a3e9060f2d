//go:build unix

package cluster_test

import (
	"path/filepath"
	"testing"
)

func TestFilesThatClosuresWriteOnAPeerStay(t *testing.T) {
	keyFile, peers := startCluster(t, "a")
	s := joinSession(t, "interpret", keyFile, peers)
	// A session whose working folder is gone has none that a peer could share.
	s.run(`os.Chdir(%q); os.Remove(%[1]q)`, t.TempDir())
	s.run(`renoir.Range(0, 100).Map(func(n int) int { return n }).Count()`).want("100")
	s.run(`log.SetFlags(0); log.SetPrefix("> ")`)
	s.run(`renoir.Generate(func(r renoir.Replica, _ func(int)) {
		if r.Index == r.Count-1 { log.Print(os.WriteFile("out.txt", nil, 0o600)) }
	}).Count()`).want("0", `\[a\] > <nil>`, `peer a lacks .* out\.txt, are in its folder .*renoir-files-`)

	s.run("%leave")
	kept := filepath.Join(peers[0].machine.temporary, "renoir-files-*")
	folders, _ := filepath.Glob(kept)
	files, _ := filepath.Glob(filepath.Join(kept, "out.txt"))
	if len(folders) != 1 || len(files) != 1 {
		t.Errorf("the peer has kept %v in %v, want one file in one folder", files, folders)
	}
}
