package console

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableSequences asks the console to obey ANSI sequences, and says whether it will.
func enableSequences(f *os.File) bool {
	console := windows.Handle(f.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// Echo does nothing: a console echoes only what is being read.
func Echo(bool) {}
