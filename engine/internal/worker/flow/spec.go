package flow

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Spec is a job as data. Every host gets the same one, and runs its own part.
type Spec struct {
	// Nodes come after their inputs.
	Nodes  []Node
	Blocks []Block
	Loops  []Loop
	Limits Limits
	// Unread lists, by type, the fields of elements that a source has left zero since nothing looks at them.
	Unread map[int][]int
	// Store is the folder in which the session's machine keeps partitions.
	Store string
}

// None stands for an index that does not apply.
const None = -1

// A Node is an operator in its block.
type Node struct {
	// Operator names its constructor, and is empty if only the session has that.
	Operator string
	// Label is what the user called.
	Label  string
	Block  int
	Inputs []Edge

	// Value and Key index the program's Types, and describe the node's output.
	Value, Key int
	Stamped    bool
	// Kept, if not empty, lists the only fields of the values that the output's batches hold.
	Kept []int
	// Exits says that the output belongs to the loop around the node's own.
	Exits bool
	// Sink says that the job goes on until the node has ended. Sinks are in the session.
	Sink bool
	// Publishes says that its input is seen as it comes, and so is wanted up to a failure.
	Publishes bool
	// Drains says that the node is a source which Drain ends.
	Drains bool
	// Effects says that the node's work cannot be undone.
	Effects bool
	// Writes says that the node's closures, or later ones, may write to what its input refers to.
	Writes bool
	// OutputWritten says the same of its output.
	OutputWritten bool
	// ClosuresWrite is the part of Writes that is due to the node's own closures.
	ClosuresWrite bool
	Leeway        Leeway

	// Funcs indexes the program's Funcs.
	Funcs []Func
	Inits []Value
	// Params is the encoding of a value of the operator's own choosing.
	Params []byte
	// Serves is the loop that one of the loops' own operators works for.
	Serves int

	BatchSize int
	MaxDelay  time.Duration
}

// A Func is one of a node's closures.
type Func struct {
	Index int
	// Lock is None unless the closure is session-bound. Those with the same lock run one call at a time.
	Lock int
	// EmitsFromGoroutines says that goroutines which it starts may call its emit.
	EmitsFromGoroutines bool
}

// A Value is one of the users' values, encoded.
type Value struct {
	Type int
	Data []byte
}

// An Edge is one of a node's inputs.
type Edge struct {
	// From is a node, and Output is 0 unless that has several.
	From, Output int
	Route        Route
	// Copy says that elements must be copied deeply on their way.
	Copy bool
	// InTurn gives each receiver all of one sender's elements before the next sender's, whatever the route.
	InTurn bool
	// Independent says that nothing else in the job waits for the senders, so the receiver may keep them waiting.
	Independent bool
	// Bulk says that the elements are finite in number and of a fixed size, and that nobody waits for the first few.
	Bulk bool
}

// A Route says which replica gets an element.
type Route uint8

// The routes.
const (
	// Forward keeps an element at its replica's index.
	Forward Route = iota
	// Spread deals elements out evenly.
	Spread
	// Random picks a replica by chance, though the same in every run.
	Random
	// Broadcast picks every replica.
	Broadcast
	// ByKey picks by the key's hash.
	ByKey
	// ByNumber picks by the key itself, a uint64.
	ByNumber
	// InOrder gives the only replica all of one sender's elements before the next sender's.
	InOrder
)

// A Block is a tree of nodes that one goroutine per replica runs.
type Block struct {
	// Nodes starts with the only one that has inputs from other blocks.
	Nodes []int
	// Places has an entry for each replica.
	Places []Place
	// Loop is the innermost loop around the block.
	Loop int
	// Gated says that running it cannot be undone, so it waits for the job's gate.
	Gated bool
	// InTurn makes each replica wait for the earlier ones in every round. They must all be on one host.
	InTurn bool
}

// A Place says where a replica runs.
type Place struct {
	Host int
	// Name is that of the host which the replica belongs to, wherever it runs.
	Name string
}

// A Loop is run round by round. Its state is the program's state of the same index.
type Loop struct {
	Parent int
	// Done rounds were run by an earlier job; the loop ends after round Max at the latest.
	Done, Max int
	// Init is the state before the first round that this job runs.
	Init Value
	// Reported says that the session wants to hear of each round.
	Reported bool
	// LentTo lists the functions that get the state, and whose source shows no write to it but rules none out.
	LentTo []string
}

// Limits bound what a job holds in memory.
type Limits struct {
	// Credits is the number of batches that may be under way from one replica to another.
	Credits int
	// Window, if it gives more, is shared out in the place of Credits among the replicas
	// that one sends to, for those on other hosts. Credit takes long to cross a network.
	Window int
	// Bulk is like Window, in bytes, for a Bulk edge to any host. Senders and receivers take turns on the
	// cores, and a replica that comes back on another core has lost its cache: so turns should be long.
	Bulk int64
	// Backlog is the bytes that a replica takes from a sender ahead of need, before it slows that down.
	Backlog int64
	// Memory bounds the job's share of each host's budget.
	Memory int64
}

// A Program is what a Spec refers to, as one host has it.
type Program struct {
	// Operators has a constructor for each node that this host runs.
	Operators []Constructor
	Types     []reflect.Type
	Funcs     []reflect.Value
	// Inlined goes with Funcs, in a job process.
	Inlined []any
	// States has a pointer to each loop's state, which the closures read.
	States []reflect.Value
	// Names stands for the types inside interface values.
	Names codec.Types
	// Objects is the captured memory that elements may point to.
	Objects *codec.Objects
}

// Encode returns the bytes of one of the engine's own values, for Decode.
func Encode[T any](v T) []byte { return Append(nil, v) }

// Append appends what Encode returns.
func Append[T any](dst []byte, v T) []byte {
	data, err := codec.Append(dst, v, nil)
	if err != nil {
		panic(err) // the engine's own types are plain data
	}
	return data
}

// Decode reads what Encode wrote.
func Decode[T any](data []byte) (T, error) {
	v, _, err := codec.Decode[T](data, nil)
	return v, err
}
