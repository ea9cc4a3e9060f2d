package build

import (
	"testing"
	"time"
)

func TestOutlook(t *testing.T) {
	for name, c := range map[string]struct {
		Outlook
		promising, hopeless bool
	}{
		"half way":             {Outlook{StartAfter, 0.5, 0.5}, true, false},
		"half the rounds done": {Outlook{StartAfter, 1, 0.5}, true, false},
		"many rounds to come":  {Outlook{StartAfter, 1, 0.01}, false, false},
		"barely begun":         {Outlook{StartAfter, 0.01, 0.01}, false, true},
		"all but endless":      {Outlook{StartAfter, 1e-18, 1e-18}, false, true},
		"nothing read":         {Outlook{StartAfter, 0, 0}, false, false},
		"of unknown length":    {Outlook{StartAfter, -1, -1}, false, false},
		"busy after its input": {Outlook{StartAfter, 1, 1}, false, false},
		"stuck near the end":   {Outlook{time.Second, 0.99, 0.99}, false, true},
	} {
		if promising, hopeless := c.Promising(), c.Hopeless(); promising != c.promising || hopeless != c.hopeless {
			t.Errorf("%s: promising is %v and hopeless %v", name, promising, hopeless)
		}
	}
}
