package fileio

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/replace"
)

// A run with fewer replicas than the one before must remove that one's further parts, or they would be
// read along with its own. So that it removes nothing else, each run leaves a hidden list beside its
// parts: a line with the format's version, and then one for each part with its number, size and checksum.
const listVersion = "renoir parts 1"

func (t *transaction) listName() string {
	return filepath.Join(filepath.Dir(t.Pattern), "."+strings.Replace(filepath.Base(t.Pattern), "*", "N", 1)+".parts")
}

func listLine(replica int, part *os.File) (string, error) {
	info, err := part.Stat()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d %d %08x", replica, info.Size(), files.Sample(part, info.Size())), nil
}

// listParts finds the earlier parts that Commit will remove, and stages the list of this run's.
func (t *transaction) listParts() error {
	if err := t.findEarlier(); err != nil {
		return err
	}
	text := listVersion + "\n"
	for replica := range len(t.parts) {
		line, err := listLine(replica, t.parts[replica].File)
		if err != nil {
			return files.Cannot("write", t.FileName(replica), err)
		}
		text += line + "\n"
	}
	var err error
	t.list, err = replace.Stage(t.listName())
	if err == nil {
		_, err = t.list.File.WriteString(text)
	}
	if err == nil {
		err = t.list.Finish()
	}
	if err != nil {
		return files.Cannot("write", t.listName(), err)
	}
	return nil
}

// findEarlier refuses to go on if the numbers after this run's last belong to files that no run is known to have written.
func (t *transaction) findEarlier() error {
	text, _ := os.ReadFile(t.listName()) // without it, no part is known
	listed := strings.Split(string(text), "\n")
	for replica := len(t.parts); ; replica++ {
		name := t.FileName(replica)
		if _, err := os.Lstat(name); err != nil && replica >= len(listed)-2 {
			return nil
		} else if err != nil {
			continue
		}
		if listed[0] != listVersion || !isListed(name, replica, listed) {
			return fmt.Errorf("cannot write %s: %s would be read as a further part, but is not as an earlier run left it; "+
				"remove it and those after it, or write to another path", t.Pattern, name)
		}
		t.earlier = append(t.earlier, name)
	}
}

func isListed(name string, replica int, listed []string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	part, err := os.Open(name)
	if err != nil {
		return false
	}
	defer part.Close()
	line, err := listLine(replica, part)
	return err == nil && slices.Contains(listed, line)
}
