package assist

// A Completion offers replacements for the bytes from Start to End of a cell.
type Completion struct {
	Start, End int
	Candidates []Candidate // best first
}

// A Candidate is one way to finish a word.
type Candidate struct {
	Text string
	// Kind is one of variable, constant, function, method, field, type,
	// package, keyword, command, value, file and folder.
	Kind   string
	Detail string // a type, a signature or a summary, on one line
}
