package host

// Sessions, peers and jobs' programs all link this package, and must know time zones on a host that has none installed.
import _ "time/tzdata"
