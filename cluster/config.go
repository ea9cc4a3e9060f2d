package cluster

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/discover"
	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
)

const defaultWaitTimeout = 30 * time.Second

// Config says which peers a session starts with. The zero value means none.
type Config struct {
	Join       string // addresses of peers, separated by commas
	Discover   string // name of a cluster to find by mDNS
	LocalPeers int    // how many peers to start on this machine
	// LocalMemory is each local peer's budget, or 0.
	LocalMemory engine.Size
	WaitPeers   int           // how many peers must be alive before the first cell
	WaitTimeout time.Duration // how long to wait for them; 0 means 30 seconds
	KeyFile     string        // holds the cluster key; if empty, RENOIR_CLUSTER_KEY does
}

// AddFlags defines a flag for each field.
func (c *Config) AddFlags(flags *flag.FlagSet) {
	flags.StringVar(&c.Join, "join", c.Join, "use the cluster of the peers at `ADDR,...`")
	flags.StringVar(&c.Discover, "discover", c.Discover, "use the cluster `NAME`, found on the local network by mDNS")
	flags.IntVar(&c.LocalPeers, "local-peers", c.LocalPeers, "start `N` peers on this machine, each with -cores cores")
	flags.IntVar(&c.WaitPeers, "wait-peers", c.WaitPeers, "wait for `N` peers before the first cell")
	flags.DurationVar(&c.WaitTimeout, "wait-timeout", c.WaitTimeout,
		"give up on -wait-peers after `TIME` (default 30s)")
	addKeyFlag(flags, &c.KeyFile)
}

func addKeyFlag(flags *flag.FlagSet, path *string) {
	flags.StringVar(path, "key-file", *path, "read the cluster key from `FILE` instead of "+secret.Variable)
}

// Args returns the flags that give this Config to a program started later,
// in any folder. They never hold the key. Call Validate first.
func (c Config) Args() []string {
	var args []string
	add := func(name, value string, set bool) {
		if set {
			args = append(args, "-"+name, value)
		}
	}
	keyFile, err := filepath.Abs(c.KeyFile)
	if err != nil {
		keyFile = c.KeyFile
	}
	add("join", c.Join, c.Join != "")
	add("discover", c.Discover, c.Discover != "")
	add("local-peers", strconv.Itoa(c.LocalPeers), c.LocalPeers != 0)
	add("wait-peers", strconv.Itoa(c.WaitPeers), c.WaitPeers != 0)
	add("wait-timeout", c.WaitTimeout.String(), c.WaitTimeout != 0)
	add("key-file", keyFile, c.KeyFile != "")
	return args
}

// Validate reports flags that are wrong or contradict each other, without
// touching the network or the disk.
func (c Config) Validate() error {
	if err := secret.CheckArgument("-key-file", c.KeyFile); err != nil {
		return err
	}
	if err := checkDiscover(c.Discover); err != nil {
		return err
	}
	if _, err := splitAddresses(c.Join); err != nil {
		return fmt.Errorf("-join: %w", err)
	}
	remote := c.Join != "" || c.Discover != ""
	switch {
	case c.LocalPeers < 0 || c.WaitPeers < 0 || c.WaitTimeout < 0:
		return errors.New("-local-peers, -wait-peers and -wait-timeout cannot be negative")
	case c.LocalPeers > 0 && remote:
		return errors.New("-local-peers cannot be combined with -join or -discover: " +
			"other hosts could not reach the local peers")
	case c.WaitPeers > c.LocalPeers && !remote:
		return fmt.Errorf("-wait-peers %d needs -join, -discover or -local-peers %[1]d", c.WaitPeers)
	}
	return nil
}

func checkDiscover(name string) error {
	if name == "" {
		return nil
	}
	if err := secret.CheckArgument("-discover", name); err != nil {
		return err
	}
	return discover.CheckName(name)
}

// splitAddresses reads a list of peers' addresses, and gives each a port.
func splitAddresses(list string) ([]string, error) {
	if err := secret.CheckArgument("an address", list); err != nil {
		return nil, err
	}
	addresses := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for i, address := range addresses {
		var err error
		addresses[i], err = link.WithPort(address, link.DefaultPort)
		if err != nil {
			return nil, err
		}
	}
	return addresses, nil
}
