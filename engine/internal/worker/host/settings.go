package host

import (
	"fmt"
	"log"
	"os"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Settings holds what cells may have changed in the standard library, for another process.
type Settings struct {
	Zone      []byte
	LogFlags  int
	LogPrefix string
}

// CurrentSettings returns this process's.
func CurrentSettings() *Settings { return &Settings{codec.LocalZone(), log.Flags(), log.Prefix()} }

// Apply makes them this process's, unless s is nil.
func (s *Settings) Apply() error {
	if s == nil {
		return nil
	}
	log.SetFlags(s.LogFlags)
	log.SetPrefix(s.LogPrefix)
	return codec.SetLocalZone(s.Zone)
}

// OwnFolderVariable holds a peer's name if it lacks the session's working folder, and has given the process a new one.
const OwnFolderVariable = "RENOIR_JOB_OWN_FOLDER"

// strayFiles returns a note if closures have left files where the user would not look for them.
func strayFiles() (notes []string) {
	peer := os.Getenv(OwnFolderVariable)
	if peer == "" {
		return nil
	}
	folder, _ := os.Getwd()
	if entries, _ := os.ReadDir("."); len(entries) > 0 {
		const note = "peer %s lacks the session's working folder, " +
			"so the files that closures wrote there, such as %s, " +
			"are in its folder %s; WriteCSV and the other writers write where the session runs"
		notes = append(notes, fmt.Sprintf(note, peer, entries[0].Name(), folder))
	}
	return notes
}
