package driver

import "time"

// An outlook says how a trial would fare against a build.
type outlook struct {
	elapsed time.Duration
	// read is a fraction of the sources, and done one of the whole job, if its loop
	// runs every round that it may. Neither is positive if it is unknown.
	read, done float64
}

// isLong reports whether the rest of some work will outlast a build, at the pace so far.
func (o outlook) isLong(fraction float64) bool {
	return fraction > 0 && float64(o.elapsed)*(1-fraction) >= float64(buildTime)*fraction
}

// promising reports whether the trial should end before a build would.
// One that goes on when it seems done has work that the outlook knows nothing of.
func (o outlook) promising() bool {
	return o.done > 0 && o.done < 1 && !o.isLong(o.done) && o.elapsed < 2*buildTime
}

// hopeless reports whether the trial will lose, and so should leave the cores to the compiler.
// Rounds do not count, since a loop may stop after any.
func (o outlook) hopeless() bool { return o.elapsed > buildTime || o.isLong(o.read) }
