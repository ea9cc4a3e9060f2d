package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// A lan is some machines on one switch. Each of them, and the switch, has a
// network namespace of its own, so that no packet reaches a real network.
type lan struct {
	t      *testing.T
	prefix string
	hosts  int
}

var lans atomic.Int32

func newLAN(t *testing.T) *lan {
	l := &lan{t: t, prefix: fmt.Sprintf("renoir-%d-%d-", os.Getpid(), lans.Add(1))}
	if err := l.addNamespace("switch"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("CI must be able to make network namespaces: %v", err)
		}
		t.Skipf("making network namespaces takes root and iproute2: %v", err)
	}
	l.ip("switch", "link add bridge0 up type bridge mcast_snooping 0")
	return l
}

func (l *lan) addNamespace(name string) error {
	if output, err := exec.Command("ip", "netns", "add", l.prefix+name).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	l.t.Cleanup(func() { _ = exec.Command("ip", "netns", "delete", l.prefix+name).Run() })
	return nil
}

func (l *lan) ip(namespace, command string) {
	l.t.Helper()
	args := append([]string{"-n", l.prefix + namespace}, strings.Fields(command)...)
	if output, err := exec.Command("ip", args...).CombinedOutput(); err != nil {
		l.t.Fatalf("ip %s: %v: %s", command, err, output)
	}
}

// add plugs in a machine. The first has the address 10.77.0.1, and so on.
func (l *lan) add(name string) machine {
	l.t.Helper()
	if err := l.addNamespace(name); err != nil {
		l.t.Fatal(err)
	}
	l.hosts++
	l.ip("switch", fmt.Sprintf("link add to-%s up master bridge0 type veth peer name eth0 netns %s",
		name, l.prefix+name))
	l.ip(name, fmt.Sprintf("address add 10.77.0.%d/24 dev eth0", l.hosts))
	l.ip(name, "link set eth0 up")
	l.ip(name, "link set lo up")
	m := newMachine(l.t)
	m.namespace = l.prefix + name
	return m
}

// addBehindFirewall plugs in a machine that can send to the others only what the manual lists:
// multicast, and anything to port 7946, with TCP's replies. Routing rules do that with no further tool.
func (l *lan) addBehindFirewall(name string) machine {
	l.t.Helper()
	m := l.add(name)
	for _, open := range []string{"udp dport 7946", "tcp dport 7946", "tcp sport 7946"} {
		l.ip(name, "rule add priority 1 lookup main ipproto "+open)
	}
	l.ip(name, "rule add priority 2 to 10.77.0.0/24 ipproto udp blackhole")
	l.ip(name, "rule add priority 2 to 10.77.0.0/24 ipproto tcp blackhole")
	l.ip(name, "link set eth0 mtu 1200") // too little for IPv6, which would be a way round
	return m
}

// threeHosts starts the peers a and b, on the default port, and a session.
func (l *lan) threeHosts(mode string) (*session, []peer) {
	needToolchain(l.t, mode)
	keyFile := newKeyFile(l.t)
	peers := []peer{
		l.add("a").startPeer(l.t, keyFile, "a", "-listen", "0.0.0.0"),
		l.add("b").startPeer(l.t, keyFile, "b", "-listen", "0.0.0.0", "-join", "10.77.0.1"),
	}
	return l.add("s").startSession(l.t, joinFlags(mode, keyFile, peers)...), peers
}

func TestDiscoveryThroughFirewalls(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	discoverable := func(name, keyFile, cluster string) peer {
		return l.addBehindFirewall(name).startPeer(t, keyFile, name, "-listen", "0.0.0.0", "-discover", cluster)
	}
	a := discoverable("a", keyFile, "lab")
	discoverable("other", keyFile, "office")
	flags := []string{"-mode", "interpret", "-key-file", keyFile, "-discover", "lab", "-wait-peers", "2"}
	s := l.addBehindFirewall("s").startSession(t, flags...)
	s.await(&s.stderr, "waiting .* 1 of 2")
	b := discoverable("b", keyFile, "lab")
	a.await(&a.stderr, "peer b at 10.77.0.4:7946 joined")
	if got, want := s.run(whereCell).stdout, fmt.Sprintf("3 6 [a %d b %d]", a.pid(), b.pid()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	// A peer with another key is found, and explained, and harms nobody.
	stranger := discoverable("x", newKeyFile(t), "lab")
	stranger.await(&stranger.stderr, "wrong cluster key")
	refused := regexp.MustCompile(`10.77.0.5:7946 .*unreachable: wrong cluster key`)
	eventually(t, func() bool { return refused.MatchString(s.run("%peers").stdout) },
		func() string { return "the stranger is not listed" })
	s.run(fmt.Sprintf(stallPrelude, -1) + shuffleCell).want(shuffleResult)
}

func TestDiscoveryOnLoopbackAndByIPv6(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	alone, far, near := l.add("alone"), l.add("far"), l.add("near")
	l.ip("alone", "link set eth0 down")
	flags := []string{"-mode", "interpret", "-key-file", keyFile, "-discover", "lab", "-wait-peers", "1"}
	const cell = "renoir.Range(0, 100).Shuffle().Count() * renoir.Hosts()"
	alone.startPeer(t, keyFile, "a", "-discover", "lab")
	if got := alone.startSession(t, flags...).run(cell); got.stdout != "200" {
		t.Errorf("on loopback: got %+v", got)
	}

	if _, err := os.Stat("/proc/net/if_inet6"); err != nil {
		t.Log("this system has no IPv6")
		return
	}
	l.ip("far", "address add fd77::2/64 dev eth0 nodad")
	l.ip("near", "address add fd77::3/64 dev eth0 nodad")
	far.startPeer(t, keyFile, "b", "-discover", "lab", "-listen", "fd77::2")
	if got := near.startSession(t, flags...).run(cell); got.stdout != "200" {
		t.Errorf("by IPv6: got %+v", got)
	}
}

func TestPeerOnLoopbackDoesNotJoinOtherMachines(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	first := l.add("a")
	a := first.startPeer(t, keyFile, "a", "-listen", "0.0.0.0")
	first.startPeer(t, keyFile, "neighbour", "-join", a.address)
	remote := l.add("b").launchPeer(t, keyFile, "b", "-join", a.address)
	remote.await(&remote.stderr, "cannot reach this peer on loopback: give -listen")
	if remote.exitStatus() == 0 {
		t.Error("the peer succeeded")
	}
}

func TestPartitionInMidLoop(t *testing.T) {
	t.Parallel()
	l := newLAN(t)
	s, peers := l.threeHosts("native")
	stuck := s.startStalled(peers[1], loopCell)
	l.ip("switch", "link set to-b nomaster") // its packets vanish, and it gets no error
	s.recovered().want(loopResult, `^note: lost peer b \(.*no answer for 7s\)`+goesOn)
	awaitExit(t, stuck)
	eventually(t, func() bool { return peers[1].stored() == nil },
		func() string { return "b keeps the session's data" })

	l.ip("switch", "link set to-b master bridge0")
	eventually(t, func() bool { return s.run("renoir.Hosts()").stdout == "3" },
		func() string { return "b does not come back" })
	s.run("victim = -1\n" + shuffleCell).want(shuffleResult)
}

func TestPartitionBetweenPeersOnly(t *testing.T) {
	t.Parallel()
	l := newLAN(t)
	s, peers := l.threeHosts("interpret")
	// Whichever of the two the session gives up, the second attempt must not stall.
	s.startStalled(peers[1], strings.Replace(loopCell, "stall()", "stallUntilCut()", 1)+`
		func stallUntilCut() {
			for first := true; os.Getppid() == victim; first = false {
				if _, err := os.Stat("cut"); err == nil {
					return
				} else if first {
					fmt.Println("process", os.Getpid())
				}
				time.Sleep(10 * time.Millisecond)
			}
		}`)
	l.ip("switch", "link set to-a type bridge_slave isolated on")
	l.ip("switch", "link set to-b type bridge_slave isolated on")
	s.machine.write(t, "cut", "")
	s.recovered().want(loopResult,
		`^note: lost peer [ab] \(peer [ab] cannot reach it at 10.77.0.[12]:7946: no answer for 7s\)`+goesOn)
}

func TestSuspendedSessionKeepsItsPeersOnOtherMachines(t *testing.T) {
	t.Parallel()
	s, _ := newLAN(t).threeHosts("interpret")
	s.checkPause(t)
}

func TestSessionDiscoversThePeersOfItsOwnMachine(t *testing.T) {
	t.Parallel()
	m, keyFile := newLAN(t).addBehindFirewall("m"), newKeyFile(t)
	m.startPeer(t, keyFile, "a", "-discover", "lab", "-listen", "0.0.0.0:7946")
	m.startPeer(t, keyFile, "b", "-discover", "lab", "-listen", "0.0.0.0:7947")
	s := m.startSession(t, "-mode", "interpret", "-key-file", keyFile, "-discover", "lab", "-wait-peers", "2")
	if got := s.run("renoir.Hosts()"); got.stdout != "3" {
		t.Errorf("got %+v", got)
	}
}

// withDNS starts a name server, and returns a function that plugs in a machine which uses it.
// The server is 10.77.0.1, and answers with the same addresses for every name.
func (l *lan) withDNS(hostsFile string, addresses ...string) (add func(name string) machine) {
	server := l.add("dns").start(l.t, "dns", addresses...)
	server.await(&server.stdout, "ready")
	return func(name string) machine {
		m := l.add(name)
		m.etc = map[string]string{"resolv.conf": "nameserver 10.77.0.1\n", "hosts": hostsFile}
		return m
	}
}

func TestOneNameForAllPeers(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	// The name lists a machine that is off, the peers a and b, and one of another cluster.
	add := l.withDNS("", "10.77.0.10", "10.77.0.2", "10.77.0.3", "10.77.0.4")
	flags := []string{"-listen", "0.0.0.0", "-join", "peers.test"}
	first, second, third := add("a"), add("b"), add("x")
	a := first.startPeer(t, keyFile, "a", flags...)
	b := second.startPeer(t, keyFile, "b", flags...)
	a.await(&a.stderr, "peer b at 10.77.0.3:7946 joined")

	refused := third.launchPeer(t, newKeyFile(t), "x", flags...)
	refused.await(&refused.stderr, "cannot join peers.test:7946 at 10.77.0.2:7946: wrong cluster key")
	if refused.exitStatus() == 0 {
		t.Error("a peer with the wrong key goes on")
	}
	third.startPeer(t, newKeyFile(t), "x", "-listen", "0.0.0.0")
	b.kill()
	b = second.startPeer(t, keyFile, "b", flags...)

	s := add("s").startSession(t, "-mode", "interpret", "-key-file", keyFile, "-join", "peers.test")
	s.run(whereCell).want(fmt.Sprintf("3 6 [a %d b %d]", a.pid(), b.pid()))
	if listed := s.run("%peers").stdout; strings.Count(listed, "10.77.0.") != 2 {
		t.Errorf("the peers are\n%s", listed)
	}
}

func TestSessionFindsEveryPeerOfAName(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	add := l.withDNS("", "10.77.0.2", "10.77.0.3")
	add("a").startPeer(t, keyFile, "a", "-listen", "0.0.0.0")
	add("b").startPeer(t, keyFile, "b", "-listen", "0.0.0.0") // it knows nothing of a
	s := add("s").startSession(t, "-mode", "interpret", "-key-file", keyFile, "-join", "peers.test", "-wait-peers", "2")
	if got := s.run("renoir.Range(0, 100).Shuffle().Count() * renoir.Hosts()"); got.stdout != "300" {
		t.Errorf("got %+v", got)
	}
}

func TestHostsFileComesBeforeDNS(t *testing.T) {
	t.Parallel()
	l, keyFile := newLAN(t), newKeyFile(t)
	add := l.withDNS("10.77.0.2 first.test\n", "10.77.0.10")
	a := add("a").startPeer(t, keyFile, "a", "-listen", "0.0.0.0")
	add("b").startPeer(t, keyFile, "b", "-listen", "0.0.0.0", "-join", "first.test")
	a.await(&a.stderr, "peer b at 10.77.0.3:7946 joined")
}
