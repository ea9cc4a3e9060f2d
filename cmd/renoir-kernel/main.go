// Command renoir-kernel runs Renoir's cells in Jupyter. Run
//
//	renoir-kernel install
//
// once, and Jupyter starts it for each notebook that chooses the Renoir kernel.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/renoir-go/renoir/interp"
)

const usage = `renoir-kernel runs Renoir's cells in Jupyter.

  renoir-kernel install [flags]              add the kernel to Jupyter
  renoir-kernel run CONNECTION-FILE [flags]  what Jupyter runs to start it

Use "renoir-kernel install -help" for the flags.
`

// errUsage is a mistake on the command line that has been reported.
var errUsage = errors.New("bad usage")

func main() {
	interp.RunChildRole()
	switch err := dispatch(os.Args[1:]); {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.Is(err, errUsage):
		os.Exit(2)
	default:
		fmt.Fprintln(os.Stderr, "renoir-kernel:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if len(args) > 0 {
		switch command, args := args[0], args[1:]; command {
		case "install":
			return install(args)
		case "run":
			return runKernel(args)
		case "help", "-h", "-help", "--help":
			fmt.Print(usage)
			return nil
		}
	}
	return usageError()
}

func usageError() error {
	_, _ = io.WriteString(os.Stderr, usage)
	return errUsage
}

// parseFlags reads the session's flags, and any others that flags defines.
func parseFlags(flags *flag.FlagSet, args []string) (interp.Config, error) {
	var config interp.Config
	config.AddFlags(flags)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return config, err
	} else if err != nil {
		return config, errUsage
	}
	return config, config.Validate()
}
