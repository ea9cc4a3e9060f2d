package flow

// Drain makes this host's sources end as if they had no more elements, and its outermost
// loops after their rounds. The job then comes to its usual end.
func (j *Job) Drain() {
	if j.drained.Swap(true) {
		return
	}
	close(j.draining)
	for _, r := range j.replicas {
		r.wake()
	}
}

// Draining is closed when the operator is a source that should end.
func (c *Context) Draining() <-chan struct{} {
	if !c.node.Drains {
		return nil
	}
	return c.job.draining
}

// drainIfAsked must be called between a source's batches. The replica leaves when it next attends.
func (c *Context) drainIfAsked() {
	if c.node.Drains && !c.operator.Drains && !c.drained && c.job.drained.Load() {
		c.drained = true // Finish emits what the source has gathered
		c.Finish()
	}
}
