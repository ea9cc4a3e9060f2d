package repl

import "os"

// reopenTerminal returns nil, for reads of a console cannot be called off.
func reopenTerminal() *os.File { return nil }

func keepPollable(*os.File) {}
