package driver

import (
	"testing"
	"time"
)

func TestOutlook(t *testing.T) {
	for name, c := range map[string]struct {
		outlook
		promising, hopeless bool
	}{
		"half way":             {outlook{buildAfter, 0.5, 0.5}, true, false},
		"half the rounds done": {outlook{buildAfter, 1, 0.5}, true, false},
		"many rounds to come":  {outlook{buildAfter, 1, 0.01}, false, false},
		"barely begun":         {outlook{buildAfter, 0.01, 0.01}, false, true},
		"all but endless":      {outlook{buildAfter, 1e-18, 1e-18}, false, true},
		"nothing read":         {outlook{buildAfter, 0, 0}, false, false},
		"of unknown length":    {outlook{buildAfter, -1, -1}, false, false},
		"busy after its input": {outlook{buildAfter, 1, 1}, false, false},
		"stuck near the end":   {outlook{time.Second, 0.99, 0.99}, false, true},
	} {
		if promising, hopeless := c.outlook.promising(), c.outlook.hopeless(); promising != c.promising || hopeless != c.hopeless {
			t.Errorf("%s: promising is %v and hopeless %v", name, promising, hopeless)
		}
	}
}
