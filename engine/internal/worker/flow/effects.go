package flow

import "runtime"

// What a job has done, on this host, that cannot be undone.
const (
	noEffectYet int32 = iota
	effectsMade
	effectsForbidden
)

// beforeEffect is called whenever an operator is about to get to work.
func (c *Context) beforeEffect() {
	if !c.node.Effects {
		return
	}
	state := &c.job.effects
	if state.Load() != effectsMade && !state.CompareAndSwap(noEffectYet, effectsMade) &&
		state.Load() == effectsForbidden {
		<-c.job.ctx.Done()
		runtime.Goexit()
	}
}

// ForbidEffects reports whether no operator with effects has got to work on this
// host, and then sees to it that none will, so that the job can start again.
func (j *Job) ForbidEffects() bool {
	j.effects.CompareAndSwap(noEffectYet, effectsForbidden)
	return j.effects.Load() == effectsForbidden
}
