package flow

// Receivers returns the number of replicas that the operator's output goes to, if it has one consumer.
func (c *Context) Receivers() int {
	if s, ok := c.outputs[0].to.(*sender); ok {
		return len(s.outlets)
	}
	return 1
}
