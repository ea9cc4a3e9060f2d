// Package supervise runs the session in a child process, because Go's fatal
// errors (concurrent map writes, no memory left) cannot be recovered from.
//
// The supervisor is the process that the user started. It is kept small, so
// that it never fails: the prompt and all output are the child's. Two pipes
// join them.
//
// Orders go down. The first is the Past of the sessions that died. In a script,
// each report of wantsCell is answered by one order with a cell or the end, so
// that no unread cell dies with the child. An interrupt may come at any time:
// the child ignores SIGINT, which lets a signal sent to either the process or
// its group count once, and lets the supervisor kill a child that does not obey.
//
// Reports go up, each written before the child acts on it. So whenever the child
// dies, the supervisor knows which cell it was in and which cells to keep.
//
// Each side takes the end of the pipe that it reads for the other's death, and
// then removes the folder of temporary files. If both are killed at once, the
// next supervisor finds that folder unlocked and removes it.
//
// The child's descriptor 2, where Go writes its traces, is a third pipe, from
// which the supervisor learns the cause of death. The child's os.Stderr is
// another descriptor.
package supervise

// Environment variables of the child.
const (
	filesVariable   = "RENOIR_SUPERVISOR_FILES" // the descriptors that it inherits
	scratchVariable = "RENOIR_TMPDIR"           // where all of Renoir keeps temporary files
)

// The files that the child inherits, in order. The last three exist only if prints are diverted.
const (
	ordersFile = iota
	reportsFile
	stderrFile
	stdoutFile
	printsReadFile
	printsWriteFile
)

// A Cell is a piece of source text and where it starts.
type Cell struct {
	File string
	Line int
	Text string
}

// Past is what a new session inherits from those that died.
type Past struct {
	Deaths  int
	Started int      // how many cells were started
	Kept    []string // the cells worth saving
}

type orderKind int

const (
	orderPast orderKind = iota
	orderCell
	orderEnd
	orderInterrupt
)

type order struct {
	Kind    orderKind
	Past    Past
	Scratch string
	Cell    Cell
}

type reportKind int

const (
	reportReady reportKind = iota
	reportWantsCell
	reportStarted
	reportEnded
	reportLeaving
)

type report struct {
	Kind reportKind
	Cell Cell // of reportStarted
	// With reportEnded, the kept cells are cut to the first Unchanged, and Added follow.
	Unchanged int
	Added     []string
}
