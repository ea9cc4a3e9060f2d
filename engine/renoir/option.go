package renoir

import "slices"

// An Option adjusts a source, a writer, a join or a loop. Each lists the options that it takes.
//
//	s.Replay(10, 0, body, lower, lower, always, renoir.DeltaInit(math.MaxInt))
type Option struct {
	name  string
	value any
}

// options returns the values of the given options by name, and refuses those that are not allowed.
func (c *call) options(given []Option, allowed ...string) map[string]any {
	values := map[string]any{}
	for _, option := range given {
		_, repeated := values[option.name]
		switch {
		case option.name == "":
			c.refuse("was given an Option that was never set")
		case !slices.Contains(allowed, option.name):
			c.refuse("does not take the option %s", option.name)
		case repeated:
			c.refuse("was given the option %s twice", option.name)
		}
		values[option.name] = option.value
	}
	return values
}
