package longcall

import "time"

// waitEvery is how many compiled calls in a row share the cost of one that is given time to end by itself.
const waitEvery = 8

// A backOff keeps a loop from starting a process for each call that the interpreter would end sooner.
//
// How long a compiled call would have taken the interpreter is never known. So now and then the next call gets
// the time that a compiled one has cost, and a margin. As long as calls end within that, they stay interpreted.
type backOff struct {
	// wait is how long a call must have run to be compiled.
	wait time.Duration
	// worked is the time spent interpreting since the last compiled call.
	worked time.Duration
	// streak counts the compiled calls since one ended in the interpreter.
	streak int
}

// ranCompiled is told how long a call was interpreted, how long it then ran compiled, and what the process cost.
func (b *backOff) ranCompiled(interpreted, compiled, overhead time.Duration) {
	if b.worked > interpreted { // the rest went to shorter calls
		b.streak = 0
	}
	b.streak++
	b.worked, b.wait = 0, 0
	overheadMatters := compiled < 8*overhead
	if overheadMatters && b.streak%waitEvery == 1 {
		b.wait = compiled + 3*overhead
	}
}
