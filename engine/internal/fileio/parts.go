package fileio

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"time"
)

// A run with fewer replicas than the one before must remove that one's further parts, or they would be
// read along with its own. So that it removes nothing else, each part is signed: the digits of its
// modification time below a tenth of a second are a checksum of its number and size. An edit undoes
// that, and unlike a list of the parts it puts nothing into the folder for other readers to trip over.
const (
	signedDigits = 100 * time.Millisecond
	timeStep     = 100 * time.Nanosecond // the finest that Windows stores
)

func signature(replica int, part fs.FileInfo) time.Duration {
	sum := crc32.ChecksumIEEE(fmt.Appendf(nil, "renoir part %d %d", replica, part.Size()))
	return time.Duration(sum) * timeStep % signedDigits
}

// sign may fail: a later run then only leaves the part to the user.
func sign(name string, replica int) {
	if part, err := os.Stat(name); err == nil {
		signed := part.ModTime().Truncate(signedDigits).Add(signature(replica, part))
		_ = os.Chtimes(name, time.Time{}, signed)
	}
}

func isSigned(part fs.FileInfo, replica int) bool {
	return time.Duration(part.ModTime().Nanosecond())%signedDigits == signature(replica, part)
}

// findEarlier lists the files whose numbers follow this run's last, and fails if any is no earlier run's.
func (t *transaction) findEarlier() (names []string, err error) {
	for replica := len(t.parts); ; replica++ {
		name := t.FileName(replica)
		part, err := os.Stat(name)
		if err != nil {
			return names, nil // parts are numbered without gaps
		}
		if !isSigned(part, replica) {
			return nil, errForeignPart(t.Pattern, name)
		}
		names = append(names, name)
	}
}

func errForeignPart(pattern, name string) error {
	return fmt.Errorf("cannot write %s: %s would be read as a further part, but is not as an earlier run left it; "+
		"remove it and those after it, or write to another path", pattern, name)
}
