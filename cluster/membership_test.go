package cluster_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/cluster"
)

func connect(t testing.TB, config cluster.Config) *cluster.Client {
	t.Helper()
	client, err := cluster.Connect(t.Context(), config, 3, func(note string) { t.Log(note) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Leave() })
	return client
}

func statuses(client *cluster.Client) string {
	var rows []string
	for _, member := range client.Members() {
		status, _, _ := strings.Cut(member.Status, ":")
		rows = append(rows, member.Name+" "+status)
	}
	return strings.Join(rows, ", ")
}

func awaitStatuses(t testing.TB, client *cluster.Client, want string) {
	t.Helper()
	eventually(t, func() bool { return statuses(client) == want }, func() string {
		return fmt.Sprintf("members are %+v, want %s", client.Members(), want)
	})
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// vacantAddress is one where a peer of this test has listened, and is gone.
func vacantAddress(t testing.TB, keyFile string) string {
	gone := newMachine(t).startPeer(t, keyFile, "gone")
	gone.kill()
	return gone.address
}

func TestOneAddressLeadsToAllPeers(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	client := connect(t, cluster.Config{Join: peers[1].address, KeyFile: keyFile})
	platform := runtime.GOOS + "/" + runtime.GOARCH
	for i, name := range []string{"a", "b"} {
		want := cluster.Member{Name: name, Address: peers[i].address, Cores: 2, Platform: platform, Status: "alive"}
		if got := client.Members(); len(got) != 2 || got[i] != want {
			t.Fatalf("members are %+v, want %+v among them", got, want)
		}
	}

	// The session hears of a newcomer even when its own seed is gone.
	peers[1].kill()
	newMachine(t).startPeer(t, keyFile, "c", "-join", peers[0].address)
	awaitStatuses(t, client, "a alive, b failed, c alive")
	if got := client.Peers(); len(got) != 2 || got[0].Name != "a" || got[1].Name != "c" {
		t.Errorf("jobs would run on %+v", got)
	}

	// Gossip still lists b's first run, which must not block its name.
	newMachine(t).startPeer(t, keyFile, "b", "-join", peers[0].address)
	awaitStatuses(t, client, "a alive, b alive, c alive")
}

func TestJoinWithoutAKeySaysHowToGiveOne(t *testing.T) {
	t.Setenv("RENOIR_CLUSTER_KEY", "")
	vacant := vacantAddress(t, newKeyFile(t))
	wantError(t, connect(t, cluster.Config{}).Join(t.Context(), vacant),
		"no cluster key", "start it again", "renoir-kernel install")
}

func TestJoinAndLeave(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a")
	client := connect(t, cluster.Config{KeyFile: keyFile})
	if client.Leave() || client.Members() != nil {
		t.Error("a session without flags is in a cluster")
	}
	_, port, _ := net.SplitHostPort(peers[0].address)
	for _, addresses := range []string{peers[0].address, peers[0].address, "localhost:" + port} {
		if err := client.Join(t.Context(), addresses); err != nil || statuses(client) != "a alive" {
			t.Fatalf("after joining %s: %s, %v", addresses, statuses(client), err)
		}
	}
	vacant := vacantAddress(t, keyFile)
	wantError(t, client.Join(t.Context(), vacant), "cannot join "+vacant, "refused", "-listen 0.0.0.0")
	wantError(t, client.Join(t.Context(), ""), "give the address")
	if got := statuses(client); got != "a alive" {
		t.Errorf("a failed join left %s", got)
	}
	if !client.Leave() || client.Peers() != nil {
		t.Error("the session did not leave")
	}
	peers[0].await(&peers[0].stderr, "the session from .* is gone")
}

func TestJoiningADeadPeerFailsUnderAnyOfItsAddresses(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a")
	client := connect(t, cluster.Config{Join: peers[0].address, KeyFile: keyFile})
	second := strings.Replace(peers[0].address, "127.0.0.1", "localhost", 1)
	if err := client.Join(t.Context(), second); err != nil {
		t.Fatal(err)
	}
	peers[0].kill()
	awaitStatuses(t, client, "a failed")
	for _, address := range []string{second, peers[0].address} {
		wantError(t, client.Join(t.Context(), address), "cannot join "+address)
	}
}

func TestHostsStartInAnyOrder(t *testing.T) {
	t.Parallel()
	keyFile := newKeyFile(t)
	seed := vacantAddress(t, keyFile)
	early := newMachine(t).startPeer(t, keyFile, "early", "-join", seed)
	early.await(&early.stderr, "cannot join "+seed+".*will keep trying")

	config := cluster.Config{Join: seed, KeyFile: keyFile, WaitPeers: 2, WaitTimeout: 100 * time.Millisecond}
	_, err := cluster.Connect(t.Context(), config, 1, func(string) {})
	wantError(t, err, "found only 0 of 2 peers")

	config.WaitTimeout = timeout
	client, err := cluster.Connect(t.Context(), config, 1, func(note string) {
		if strings.HasPrefix(note, "waiting") {
			newMachine(t).startPeer(t, keyFile, "seed", "-listen", seed)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Leave()
	if got := statuses(client); got != "early alive, seed alive" {
		t.Errorf("members are %s", got)
	}
}

func TestPeerRefusesToStart(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "a", "b")
	keyText, err := os.ReadFile(keyFile)
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(keyText))
	for want, args := range map[string][]string{
		"wrong cluster key":                  {"-join", peers[0].address, "-key-file", newKeyFile(t)},
		"duplicate name.*already called a":   {"-join", peers[0].address, "-name", "a"},
		"duplicate name.*already called b":   {"-join", peers[0].address, "-name", "b"},
		"port is already in use":             {"-listen", peers[0].address},
		"no cluster key":                     {"-key-file", ""},
		"must not be the cluster key itself": {"-key-file", key},
		"at least one core":                  {"-cores", "0"},
		"is not an address":                  {"-join", "tcp://a:1"},
		"other hosts can reach":              {"-advertise", "0.0.0.0"},
		"unexpected argument":                {"extra"},
	} {
		p := newMachine(t).launchPeer(t, keyFile, "new", args...)
		p.await(&p.stderr, want)
		if p.exitStatus() == 0 || strings.Contains(p.stderr.String(), key) {
			t.Errorf("with %v, the peer succeeded or logged the key", args)
		}
	}
	peers[0].await(&peers[0].stderr, "refused a connection from 127.0.0.1: wrong cluster key")
	got := statuses(connect(t, cluster.Config{Join: peers[0].address, KeyFile: keyFile}))
	if got != "a alive, b alive" {
		t.Errorf("members are %s", got)
	}
}

func TestSessionWithWrongKeyDoesNotWait(t *testing.T) {
	t.Parallel()
	_, peers := startCluster(t, "a")
	for _, wait := range []int{0, 1} {
		config := cluster.Config{
			Join: peers[0].address, KeyFile: newKeyFile(t), WaitPeers: wait, WaitTimeout: time.Hour,
		}
		_, err := cluster.Connect(t.Context(), config, 1, func(string) {})
		wantError(t, err, "cannot join "+peers[0].address, "wrong cluster key")
	}
}

func TestNamesakesOfSeparateClustersAreNotBothUsed(t *testing.T) {
	t.Parallel()
	keyFile, older := startCluster(t, "twin")
	younger := newMachine(t).startPeer(t, keyFile, "twin")
	client := connect(t, cluster.Config{Join: younger.address + "," + older[0].address, KeyFile: keyFile})
	got := client.Peers()
	if statuses(client) != "twin alive, twin duplicate name" || len(got) != 1 || got[0].Address != older[0].address {
		t.Errorf("members are %+v", client.Members())
	}
}

func TestLocalPeers(t *testing.T) {
	t.Parallel()
	client := connect(t, cluster.Config{LocalPeers: 3})
	peers := client.Peers()
	if got := statuses(client); got != "local-1 alive, local-2 alive, local-3 alive" || peers[0].Cores != 3 {
		t.Fatalf("members are %+v", client.Members())
	}
	wantError(t, client.Join(t.Context(), peers[0].Address), "%leave")
	client.Leave()
	for _, peer := range peers {
		if conn, err := net.Dial("tcp", peer.Address); err == nil {
			conn.Close()
			t.Errorf("%s still listens", peer.Name)
		}
	}
}

func TestFlagsSurviveARoundTrip(t *testing.T) {
	want := cluster.Config{
		Join: "a:1,b", Discover: "lab", LocalPeers: 1, WaitPeers: 2, WaitTimeout: time.Minute, KeyFile: "key",
	}
	var got cluster.Config
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	got.AddFlags(flags)
	if err := flags.Parse(want.Args()); err != nil {
		t.Fatal(err)
	}
	want.KeyFile, _ = filepath.Abs("key")
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if args := (cluster.Config{}).Args(); args != nil {
		t.Errorf("no flags give %q", args)
	}
}

func TestContradictoryFlags(t *testing.T) {
	for want, config := range map[string]cluster.Config{
		"cannot be combined": {LocalPeers: 1, Join: "a"},
		"cannot be negative": {LocalPeers: -1},
		"needs -join":        {WaitPeers: 2, LocalPeers: 1},
		"a cluster's name":   {Discover: "my lab"},
		"is not an address":  {Join: "a:b"},
	} {
		wantError(t, config.Validate(), want)
	}
}
