package driver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/process"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
)

// packed is a job's closures as other hosts get them.
type packed struct {
	*capture.Packed
	program build.Program
}

// pack must be called before any session-bound closure has run.
func (j *job) pack() error {
	if j.packed != nil {
		return nil
	}
	bundle, of, err := j.packedBundle()
	if err != nil {
		return err
	}
	typeNames := func(n *plan.Node) (names []string) {
		for _, t := range n.TypeArgs {
			names = append(names, bundle.TypeNames[slices.Index(of.Types, t)])
		}
		return names
	}
	p := &packed{bundle, build.Program{Bundle: bundle.Source.Text, Loops: map[int]string{}}}
	for _, n := range j.plan.Nodes {
		instance := ""
		if j.schedule.Travels(n) {
			instance = build.Instance(n.Operator.Name(), typeNames(n))
		}
		p.program.Instances = append(p.program.Instances, instance)
	}
	factories := bundle.Factories
	for _, n := range of.Nodes {
		if len(n.Funcs) > 0 && factories[0] != unpack.Absent {
			if loop := n.Operator.Loop(n.TypeArgs, typeNames(n), n.Funcs[0].Type()); loop != "" {
				p.program.Loops[factories[0]] = loop
			}
		}
		factories = factories[len(n.Funcs):]
	}
	j.packed = p
	return nil
}

// packedBundle also returns the plan that the bundle was made for.
func (j *job) packedBundle() (*capture.Packed, *plan.Job, error) {
	if j.recorded != nil {
		return j.recorded.packed, j.recorded.plan, nil
	}
	bundle, err := j.bundle.Pack()
	return bundle, j.plan, err
}

// deployment describes a packed job to the host at the far end of a link.
func (j *job) deployment(spec *flow.Spec, l *link) host.Deployment {
	d := host.Deployment{Spec: *spec, Instances: j.packed.program.Instances, Values: j.packed.Values}
	if j.recorded != nil {
		d.Spec.Nodes = j.recorded.renumbered(spec.Nodes)
	}
	for _, t := range j.plan.Types {
		d.Types = append(d.Types, slices.Index(j.packed.Types, t))
	}
	for _, t := range j.packed.Types {
		name, _ := codec.Local.NameOf(t)
		d.Names = append(d.Names, name)
	}
	if !l.compiled {
		d.Source = flow.Encode(j.packed.Source)
	}
	if l.peer != "" {
		d.Zone, d.OnPeer = codec.LocalZone(), true
	}
	return d
}

// runNative compiles the job's closures, if it has any that can leave the session.
func (j *job) runNative() error {
	if !j.schedule.Compilable() {
		return j.runInterpreted()
	}
	if err := j.pack(); err != nil {
		return fmt.Errorf("this job cannot be compiled: %w; %%mode auto or %%mode interpret will run it", err)
	}
	b := j.startBuild()
	defer b.cancel()
	if err := j.await(b); err != nil {
		return fmt.Errorf("this job cannot be compiled: %w", err)
	}
	return j.runCompiled(b.exe)
}

// A build compiles a packed job in the background.
type pendingBuild struct {
	started time.Time
	done    chan struct{}
	stop    context.CancelFunc
	exe     build.Executable
	err     error
	took    time.Duration
}

func (j *job) startBuild() *pendingBuild {
	ctx, stop := context.WithCancel(j.ctx)
	b := &pendingBuild{started: time.Now(), done: make(chan struct{}), stop: stop}
	platforms := j.platforms()
	go func() {
		defer close(b.done)
		for _, platform := range slices.Backward(platforms) { // this machine's last
			var built bool
			if b.exe, built, b.err = j.driver.builder.Find(j.packed.program, platform); b.err == nil && !built {
				j.driver.stopWarming()
				started := time.Now()
				b.exe, b.err = j.driver.builder.Build(ctx, j.packed.program, platform)
				b.took += time.Since(started)
			}
			if b.err != nil {
				return
			}
		}
	}()
	return b
}

func (b *pendingBuild) cancel() {
	b.stop()
	<-b.done
}

func (j *job) await(b *pendingBuild) error {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for {
		select {
		case <-b.done:
			j.building = b.took
			return b.err
		case <-ticker.C:
			j.showBuild(b, Progress{Fraction: -1})
		}
	}
}

// longBuild is more than a build takes once the go command has cached what all jobs share.
const longBuild = 2 * time.Second

func (j *job) showBuild(b *pendingBuild, p Progress) {
	p.Compiling = true
	if j.audience.progress(p); j.mode == Auto && time.Since(b.started) > longBuild {
		j.audience.note("compiling this job; the first build on a machine takes longest")
	}
}

// runCompiled gives this machine's replicas to a job process.
func (j *job) runCompiled(exe build.Executable) error {
	p, err := process.Start(exec.Command(exe.Path), os.Stderr)
	if err != nil {
		return fmt.Errorf("the job process cannot start: %w", err)
	}
	l := newLink(p, func(cause error) error { return j.explainDeath(p, cause) })
	l.compiled = true
	a, err := j.startEverywhere(l, false)
	if err != nil {
		return err
	}
	return a.finish(a.wait())
}
