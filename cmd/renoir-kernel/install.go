package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kernelspec"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp"
)

const defaultName = "renoir"

// goRunPath matches the places from which "go run" starts a program, which do not last.
var goRunPath = lazy.Regexp(`[/\\]go-build(\d+[/\\]b\d+[/\\]exe|[/\\][0-9a-f]{2}[/\\][0-9a-f]+-d)[/\\]`)

func install(args []string) error {
	flags := flag.NewFlagSet("renoir-kernel install", flag.ContinueOnError)
	prefix := flags.String("prefix", "",
		"install under `DIR`/share/jupyter, such as a conda environment, not for the current user")
	name := flags.String("name", defaultName, "the kernel's `name`, to keep several with different flags")
	config, err := parseFlags(flags, args)
	if err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("install takes only flags, not %q", flags.Arg(0))
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if goRunPath().MatchString(program) {
		return errors.New(`what "go run" builds does not last, so Jupyter could not start it; ` +
			`use "make build", then "bin/renoir-kernel install"`)
	}

	spec := kernelspec.Spec{
		Name:        *name,
		DisplayName: "Go (Renoir)",
		Command:     append([]string{program, "run", kernelspec.ConnectionFile}, sessionFlags(config)...),
		Env:         map[string]string{},
	}
	goCommand, missing := gotool.Path()
	if missing == nil {
		spec.Env[gotool.PathVariable] = goCommand
		// A version manager's go command runs other programs, and so does cgo.
		spec.Env["PATH"] = "${PATH}" + string(os.PathListSeparator) + os.Getenv("PATH")
	}
	if *name != defaultName {
		spec.DisplayName = fmt.Sprintf("Go (%s)", *name)
	}
	folder, err := kernelspec.Install(spec, *prefix)
	if err != nil {
		return err
	}
	fmt.Printf("Installed the kernel %s in %s.\nJupyter lists it as %q.\n", spec.Name, folder, spec.DisplayName)
	if missing != nil {
		fmt.Fprintf(os.Stderr, "note: %v, so large jobs will be slow unless Jupyter's has one; "+
			"install again once Go is there\n", missing)
	}
	return nil
}

// sessionFlags is the inverse of parseFlags.
func sessionFlags(config interp.Config) []string {
	var defaults interp.Config
	var args []string
	if config.Mode != defaults.Mode {
		args = append(args, "-mode", config.Mode.String())
	}
	if config.Cores != defaults.Cores {
		args = append(args, "-cores", fmt.Sprint(config.Cores))
	}
	if config.Memory != defaults.Memory {
		args = append(args, "-memory", config.Memory.String())
	}
	return append(args, config.Cluster.Args()...)
}
