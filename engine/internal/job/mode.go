package job

import (
	"fmt"
	"slices"
)

// Mode says how a job's closures run.
type Mode int

// The modes.
const (
	Auto Mode = iota
	Interpret
	Native
)

var modeNames = []string{Auto: "auto", Interpret: "interpret", Native: "native"}

// String returns the name that Set takes.
func (m Mode) String() string {
	if m < 0 || int(m) >= len(modeNames) {
		return fmt.Sprintf("Mode(%d)", int(m))
	}
	return modeNames[m]
}

// Set takes "auto", "interpret" or "native".
func (m *Mode) Set(name string) error {
	i := slices.Index(modeNames, name)
	if i < 0 {
		return fmt.Errorf("the mode is auto, interpret or native, not %q", name)
	}
	*m = Mode(i)
	return nil
}
