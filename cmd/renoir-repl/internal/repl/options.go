package repl

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/packed"
	"github.com/renoir-go/renoir/interp"
)

const usage = `Usage:
  renoir-repl [flags]                   a prompt, or run the cells piped in
  renoir-repl [flags] FILE [ARG...]     run a notebook, or a script; "// %%" separates its cells
  renoir-repl [flags] -e CODE [ARG...]  run CODE
  renoir-repl -check FILE               type-check a script, and run nothing
  renoir-repl -pack OUT FILE [ARG...]   run a script once, and make it an executable
  renoir-repl peer [flags]              lend cores to a cluster; see peer -h
  renoir-repl keygen                    print a new cluster key

Flags:
`

const packedUsage = `Usage:
  %s [flags] [--] [ARG...]

This is a script that renoir-repl has packed. Its own flags go after --.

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
	pack      string          // the file to write
	archive   *packed.Archive // nil unless this executable is packed
	code      *string         // of -e
	file      string          // the script's path, if it has one
}

// parseOptions returns flag.ErrHelp after it has written the usage to help.
func parseOptions(args []string, archive *packed.Archive, help io.Writer) (options, error) {
	o := options{archive: archive}
	flags := flag.NewFlagSet(programName, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.session.AddFlags(flags)
	flags.BoolVar(&o.keepGoing, "keep-going", false, "run a script's later cells after one has failed")
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	synopsis := usage
	if archive == nil {
		o.addScriptFlags(flags)
	} else {
		synopsis = fmt.Sprintf(packedUsage, os.Args[0])
	}
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(help, synopsis)
		flags.SetOutput(help)
		flags.PrintDefaults()
	}
	if err != nil {
		return o, err
	}

	rest := flags.Args()
	switch {
	case archive != nil:
		o.session.Args = append([]string{os.Args[0]}, rest...)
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
	o.session.Script = archive != nil || o.code != nil || len(rest) > 0 || !term.IsTerminal(int(os.Stdin.Fd()))
	return o, o.validate()
}

// addScriptFlags defines those that a packed script lacks.
func (o *options) addScriptFlags(flags *flag.FlagSet) {
	flags.BoolVar(&o.check, "check", false, "report all of a script's errors, and run none of its cells")
	flags.Func("e", "run `CODE` instead of a file", func(code string) error {
		if o.code != nil {
			code = *o.code + "\n// %%\n" + code
		}
		o.code = &code
		return nil
	})
	const packUsage = "run a script once, and write it to `OUT` as an executable that needs no Go"
	flags.Func("pack", packUsage, func(out string) error {
		if out == "" || namesScript(out) {
			return errors.New("the executable's name comes first, and then the script's")
		}
		o.pack = out
		return nil
	})
}

func (o options) validate() error {
	switch {
	case o.pack != "" && o.check:
		return errors.New("-pack runs the script and -check does not: choose one")
	case o.pack != "" && o.file == "":
		return errors.New("-pack OUT needs a FILE")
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
