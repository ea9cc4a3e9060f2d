package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/local"
	"github.com/renoir-go/renoir/cluster/internal/peer"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
)

// Exit statuses of the commands.
const (
	statusOK     = 0
	statusFailed = 1
	statusUsage  = 2
)

// RunChildRole returns at once, unless this process was started as one of
// [Config.LocalPeers]. Then it serves as that peer, and exits.
// A program that uses local peers calls it first thing in main.
func RunChildRole() { local.RunChildRole() }

// KeygenCommand is `renoir-repl keygen`. It returns the exit status.
func KeygenCommand(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("keygen", flag.ContinueOnError)
	const usage = "keygen > FILE\n\nPrints a new cluster key. Whoever has it can run code on the cluster's peers."
	if status, ok := parse(flags, args, stderr, usage); !ok {
		return status
	}
	if file, ok := stdout.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			_ = file.Chmod(0o600) // if this fails, whoever loads the key is told
		}
	}
	if _, err := fmt.Fprintln(stdout, secret.Generate().Text()); err != nil {
		fmt.Fprintln(stderr, "renoir-repl keygen:", err)
		return statusFailed
	}
	return statusOK
}

// PeerCommand is `renoir-repl peer`. It serves until the process is interrupted
// or terminated, logs to stderr, and returns the exit status.
func PeerCommand(args []string, stderr io.Writer) int {
	config := peer.Config{Log: log.New(stderr, "", log.LstdFlags)}
	var join, keyFile string
	flags := flag.NewFlagSet("peer", flag.ContinueOnError)
	loopback := net.JoinHostPort("127.0.0.1", strconv.Itoa(link.DefaultPort))
	flags.StringVar(&config.Listen, "listen", loopback,
		"listen on `ADDR`, by TCP and UDP; 0.0.0.0 lets other machines in")
	flags.StringVar(&config.Advertise, "advertise", "",
		"tell others to connect to `ADDR` (default: the address listened on)")
	flags.StringVar(&join, "join", "", "join the cluster of the peers at `ADDR,...`")
	flags.StringVar(&config.Discover, "discover", "",
		"find and announce the cluster `NAME` on the local network, by mDNS")
	flags.StringVar(&config.Name, "name", "", "call this peer `S` (default: the machine's name)")
	flags.IntVar(&config.Cores, "cores", runtime.GOMAXPROCS(0), "offer `N` cores to each job")
	flags.Var(&config.Memory, "memory",
		"keep all jobs together within `SIZE`, such as 4GB (default: half of the machine's)")
	addKeyFlag(flags, &keyFile)
	const usage = "peer [flags]\n\nOffers this machine's cores to sessions that have the cluster key."
	if status, ok := parse(flags, args, stderr, usage); !ok {
		return status
	}
	if err := completePeerConfig(&config, join); err != nil {
		fmt.Fprintln(stderr, "renoir-repl peer:", err)
		return statusUsage
	}
	if err := runPeer(config, keyFile); err != nil {
		fmt.Fprintln(stderr, "renoir-repl peer:", err)
		return statusFailed
	}
	return statusOK
}

func parse(flags *flag.FlagSet, args []string, stderr io.Writer, usage string) (status int, ok bool) {
	for _, arg := range args {
		if err := secret.CheckArgument("an argument", arg); err != nil {
			fmt.Fprintf(stderr, "renoir-repl %s: %v\n", flags.Name(), err)
			return statusUsage, false
		}
	}
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintf(stderr, "usage: renoir-repl %s\n", usage)
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return statusOK, false
	case err != nil:
		return statusUsage, false
	case flags.NArg() > 0:
		fmt.Fprintf(stderr, "renoir-repl %s: unexpected argument %q\n", flags.Name(), flags.Arg(0))
		return statusUsage, false
	}
	return statusOK, true
}

// Names travel in serf's tags, of 512 bytes in all, and are printed in tables.
func validPeerName(name string) bool {
	return len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._:-", r)
	})
}

func completePeerConfig(config *peer.Config, join string) (err error) {
	if config.Cores < 1 {
		return fmt.Errorf("-cores %d: a peer needs at least one core", config.Cores)
	}
	if !validPeerName(config.Name) {
		return fmt.Errorf("-name %q: a name is up to 64 letters, digits and . _ : -", config.Name)
	}
	if config.Name == engine.SessionName {
		return fmt.Errorf("-name %s: that is what each session calls its own machine", config.Name)
	}
	config.Listen, err = link.WithPort(config.Listen, link.DefaultPort)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	config.Join, err = splitAddresses(join)
	if err != nil {
		return fmt.Errorf("-join: %w", err)
	}
	return checkDiscover(config.Discover)
}

func runPeer(config peer.Config, keyFile string) (err error) {
	config.Key, err = secret.Load(keyFile)
	if err != nil {
		return err
	}
	os.Unsetenv(secret.Variable) // so that a job that prints its environment does not print the key
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return peer.Run(ctx, config)
}
