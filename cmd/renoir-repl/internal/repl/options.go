package repl

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/renoir-go/renoir/interp"
)

const usage = `Usage:
  renoir-repl [flags]                   a prompt, or run the cells piped in
  renoir-repl [flags] FILE [ARG...]     run a notebook, or a script; "// %%" separates its cells
  renoir-repl [flags] -e CODE [ARG...]  run CODE
  renoir-repl -check FILE               type-check a script, and run nothing
  renoir-repl peer [flags]              lend cores to a cluster; see peer -h
  renoir-repl keygen                    print a new cluster key

Flags:
`

// Where a script comes from, if not from a file. These names appear in positions.
const (
	fromFlag  = "-e"
	fromStdin = "stdin"
)

// options is the command line. The supervisor and the session both parse it.
type options struct {
	session   interp.Config
	keepGoing bool
	version   bool
	check     bool
	code      *string // of -e
	file      string  // the script's path, if it has one
}

// parseOptions returns flag.ErrHelp after it has written the usage to help.
func parseOptions(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet(programName, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.session.AddFlags(flags)
	flags.BoolVar(&o.keepGoing, "keep-going", false, "run a script's later cells after one has failed")
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	flags.BoolVar(&o.check, "check", false, "report all of a script's errors, and run none of its cells")
	flags.Func("e", "run `CODE` instead of a file", func(code string) error {
		if o.code != nil {
			code = *o.code + "\n// %%\n" + code
		}
		o.code = &code
		return nil
	})
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
	}
	if err != nil {
		return o, err
	}

	rest := flags.Args()
	switch {
	case o.code != nil:
		o.session.Args = append([]string{programName}, rest...)
	case len(rest) == 0:
		o.session.Args = []string{programName}
	default:
		o.session.Args = rest
		if rest[0] != "-" {
			o.file = rest[0]
		}
	}
	o.session.Script = o.code != nil || len(rest) > 0 || !term.IsTerminal(int(os.Stdin.Fd()))
	return o, o.validate()
}

func (o options) validate() error {
	switch {
	case o.check && !o.session.Script:
		return errors.New("-check needs a FILE")
	case o.check && slices.ContainsFunc(o.session.Args[1:], namesScript):
		return errors.New("-check takes one FILE at a time")
	}
	return o.session.Validate()
}

func namesScript(path string) bool {
	return filepath.Ext(path) == ".cells" || filepath.Ext(path) == ".ipynb"
}
