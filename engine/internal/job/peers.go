package job

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// busyPeers lists the slots of the peers that have some of the job's replicas to run.
func (j *Job) busyPeers() (slots []int) {
	if !j.HasPeers() {
		return nil
	}
	occupied := j.plan.Schedule.Occupied(j.Layout)
	for slot, machine := range j.machines {
		if machine != 0 && occupied[j.Layout[slot].Name] {
			slots = append(slots, machine)
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

// readsFromPeers reports whether the job reads partitions that peers hold, so that it cannot do without those.
func (j *Job) readsFromPeers() bool {
	isPeer := func(host string) bool { return host != SessionName }
	return slices.ContainsFunc(j.plan.Nodes, func(n *plan.Node) bool {
		hosts := n.Replication.Pinned
		return n.Operator == op.Stored && hosts != nil && slices.ContainsFunc(*hosts, isPeer)
	})
}

// mustCompile reports whether the job needs both the peers and a required package, which only a program brings there.
func (j *Job) mustCompile() bool {
	return j.readsFromPeers() && j.plan.Pack() == nil && len(j.plan.program.Required()) > 0
}

// platforms lists those that the job's program is needed for.
func (j *Job) platforms() []build.Platform {
	platforms := []build.Platform{build.Here}
	for _, slot := range j.busyPeers() {
		if platform := platformOf(j.peers[slot]); !slices.Contains(platforms, platform) {
			platforms = append(platforms, platform)
		}
	}
	return platforms
}

func platformOf(peer remote.Peer) build.Platform {
	return build.Platform{OS: peer.OS, Arch: peer.Arch}
}

// startEverywhere is start with the job's peers added. local, which it takes over,
// leads to the host of this machine's replicas, unless the session runs those.
// If that host is compiled, so are the peers.
func (j *Job) startEverywhere(local *link, trial bool) (*attempt, error) {
	var links []*link
	if local != nil {
		links = append(links, local)
	}
	hosts := map[int]int{0: len(links)} // by slot
	peers, err := j.openPeers(hosts, local != nil && local.compiled)
	if err != nil {
		if local != nil {
			local.close()
		}
		return nil, err
	}
	layout := slices.Clone(j.Layout)
	for slot, machine := range j.machines {
		number, ok := hosts[machine]
		if !ok {
			number = hosts[0]
		}
		layout[slot].Host = number
	}
	return j.start(layout, append(links, peers...), trial)
}

// openPeers starts a job process on each busy peer, and gives it the next host number.
func (j *Job) openPeers(hosts map[int]int, compiled bool) ([]*link, error) {
	busy := j.busyPeers()
	if len(busy) == 0 {
		return nil, nil
	}
	if err := j.plan.Pack(); err != nil {
		if j.readsFromPeers() {
			return nil, fmt.Errorf("this job reads a Cache that lies on peers, but it cannot leave the session: %w", err)
		}
		j.audience.note(fmt.Sprintf("running this job without the peers, because it cannot leave the session: %v", err))
		return nil, nil
	}
	if packages := j.plan.program.Required(); !compiled && len(packages) > 0 {
		if j.plan.Schedule.Compilable() { // else they would have next to nothing to do
			j.audience.note("running this job without the peers, because they get " +
				packages[0].Path + " only with a compiled job")
		}
		return nil, nil
	}
	programs := map[build.Platform]*remote.Piece{}
	requests, slots := map[int]remote.Request{}, map[int]int{}
	for i, slot := range busy {
		peer, number := j.peers[slot], hosts[0]+1+i
		if platform := platformOf(peer); compiled && programs[platform] == nil {
			program, err := j.readProgram(platform)
			if err != nil {
				return nil, fmt.Errorf("the job's program for peer %s cannot be read: %w", peer.Name, err)
			}
			programs[platform] = &program
		}
		hosts[slot], slots[number] = number, slot
		requests[number] = remote.Request{Peer: peer, Program: programs[platformOf(peer)]}
	}
	opened, err := j.client.Open(j.ctx, requests)
	if lost, ok := errors.AsType[*remote.LostError](err); ok {
		return nil, &lostPeer{slot: slots[lost.Host], cause: lost.Cause}
	} else if err != nil {
		return nil, err
	}
	var links []*link
	for _, number := range slices.Sorted(maps.Keys(opened)) {
		l := newLink(opened[number], func(cause error) error { return j.explainLoss(slots, number, cause) })
		l.peer, l.compiled, l.remote = requests[number].Peer.Name, compiled, opened[number]
		links = append(links, l)
	}
	return links, nil
}

func (j *Job) readProgram(platform build.Platform) (remote.Piece, error) {
	exe, err := j.runner.builder.Build(j.ctx, j.plan.program, platform) // built already, as a rule
	if err != nil {
		return remote.Piece{}, err
	}
	program, err := os.ReadFile(exe.Path)
	return remote.NewPiece(program), err
}

// explainLoss words what has ended the link to a peer, given the slot of each host.
func (j *Job) explainLoss(slots map[int]int, number int, cause error) error {
	if exit, ok := errors.AsType[*remote.ExitError](cause); ok {
		return j.explainExit("on peer "+j.peers[slots[number]].Name+" "+exit.How, exit.Trace)
	}
	if lost, ok := errors.AsType[*remote.LostError](cause); ok {
		number, cause = lost.Host, lost.Cause
	}
	return &lostPeer{slot: slots[number], cause: cause}
}

// deploy gives each host its job. One that has died is reported by its link's reader.
func (a *attempt) deploy() {
	var forPeers *remote.Deployment // they all get the same
	for i, l := range a.links {
		if l.remote == nil {
			payload := flow.Encode(a.deployment(l))
			_ = l.out.Send(wire.Frame{Kind: wire.Deploy, To: i + 1, Payload: payload})
			continue
		}
		if forPeers == nil {
			forPeers = remote.NewDeployment(flow.Encode(a.deployment(l)))
		}
		_ = l.out.Send(l.remote.Deploy(forPeers))
	}
}

// inputFiles lists the files which the job's other hosts may read.
func (j *Job) inputFiles() relay.Inputs {
	inputs := relay.Inputs{}
	for _, n := range j.plan.Nodes {
		for i := range n.Files {
			inputs[n.Files[i].Path] = &n.Files[i]
		}
	}
	return inputs
}

// answer reads a block of a file for a peer, aside, so that the link's reader can go on.
// A replica has only a few questions open at a time.
func (a *attempt) answer(l *link, number int, payload []byte) error {
	question, err := flow.Decode[host.Numbered[relay.Question]](payload)
	if err != nil {
		return err
	}
	go func() {
		answer := host.Numbered[relay.Answer]{
			Number: question.Number, Content: a.inputs.Answer(a.job.ctx, question.Content),
		}
		_ = l.out.Send(wire.Frame{Kind: wire.Answer, To: number, Payload: flow.Encode(answer)})
	}()
	return nil
}

// hostName names the machine on which a host runs.
func (a *attempt) hostName(number int) string {
	if number > 0 && a.links[number-1].peer != "" {
		return a.links[number-1].peer
	}
	return SessionName
}

// spread counts the attempt's machines and, if there are several, names the one
// whose sources are furthest from their ends. It needs a.mu.
func (a *attempt) spread() (machines int, slowest string) {
	machines = 1
	for _, l := range a.links {
		if l.peer != "" {
			machines++
		}
	}
	least := 1.0
	for number := range len(a.links) + 1 {
		for _, source := range a.sources[number] {
			if done := float64(source.Done) / float64(source.Total); machines > 1 && source.Total > 0 && done < least {
				least, slowest = done, a.hostName(number)
			}
		}
	}
	return machines, slowest
}
