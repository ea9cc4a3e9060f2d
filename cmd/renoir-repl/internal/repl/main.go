// Package repl is the terminal front end. The process that the user starts
// reads the command line and the script, and supervises; a child of it holds the
// session and the prompt. See package supervise.
package repl

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/packed"
	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
)

const programName = "renoir-repl"

// Exit statuses.
const (
	succeeded = 0
	failed    = 1
	misused   = 2
)

// Main runs the program and returns its exit status.
func Main(args []string) int {
	archive, err := packed.Own()
	if err != nil {
		return complain(err)
	}
	if len(args) > 0 && archive == nil {
		switch args[0] {
		case "peer":
			return cluster.PeerCommand(args[1:], os.Stderr)
		case "keygen":
			return cluster.KeygenCommand(args[1:], os.Stdout, os.Stderr)
		}
	}
	link, err := supervise.Attach()
	if err != nil {
		return complain(err)
	}
	o, err := parseOptions(args, archive, os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return succeeded
	case err != nil && archive != nil:
		complain(fmt.Errorf("%w\nThe script's own flags go after --. Run %s -h for the usage", err, os.Args[0]))
		return misused
	case err != nil:
		complain(fmt.Errorf("%w\nRun %s -h for the usage", err, programName))
		return misused
	case o.version && archive != nil:
		fmt.Println(archive.Version)
		return succeeded
	case o.version:
		fmt.Println(version())
		return succeeded
	case link != nil:
		return runSession(o, link)
	}
	return runSupervisor(o)
}

func complain(err error) int {
	tell(fmt.Sprintf("%s: %v\n", programName, err))
	return failed
}

// tell writes lines to standard error, broken between words if that is a terminal.
func tell(text string) {
	if console.CanDraw(os.Stderr) {
		width, _ := console.OnTerminal(os.Stderr).Size()
		text = strings.Join(view.Wrap(text, width), "\n")
	}
	fmt.Fprint(os.Stderr, text)
}
