package cluster_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"testing"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// The tests start this same executable as their peers and sessions.
const roleVariable = "RENOIR_TEST_ROLE"

func TestMain(m *testing.M) {
	interp.RunChildRole()
	switch os.Getenv(roleVariable) {
	case "peer":
		os.Exit(cluster.PeerCommand(os.Args[1:], os.Stderr))
	case "dns":
		serveNames(os.Args[1:])
	case "session":
		if err := runSession(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	m.Run()
}

// endOfCell follows each cell's output, on standard error and then on standard output.
const endOfCell = "\x00"

// runSession runs the cells that come on standard input as JSON strings.
func runSession() error {
	var config interp.Config
	flags := flag.NewFlagSet("session", flag.ExitOnError)
	config.AddFlags(flags)
	_ = flags.Parse(os.Args[1:])
	session, err := interp.New(config, view.Writers(os.Stdout, os.Stderr))
	if err != nil {
		return err
	}
	for cells := json.NewDecoder(os.Stdin); cells.More(); {
		cell := interp.Cell{File: "cell", Line: 1}
		if err := cells.Decode(&cell.Text); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		if err := session.Run(ctx, cell); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
		}
		stop()
		fmt.Fprint(os.Stderr, endOfCell)
		fmt.Print(endOfCell)
	}
	return session.Close()
}
