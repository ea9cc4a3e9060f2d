#include "textflag.h"
#include "stubs.h"

// R26 carries the closure and R27 is scratch. Every other register still holds the caller's arguments.
#define STUB(i) MOVD ·stubClosures+((i)*8)(SB), R26; MOVD (R26), R27; JMP (R27); PCALIGN $32

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	ALL_STUBS

TEXT ·stubRange(SB), NOSPLIT, $0-16
	MOVD $stubs<>(SB), R0
	MOVD R0, first+0(FP)
	ADD  $32, R0
	MOVD R0, second+8(FP)
	RET

TEXT ·StackUsed(SB), NOSPLIT, $0-8
	MOVD 8(g), R0 // the top of the goroutine's stack
	MOVD RSP, R1
	SUB  R1, R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
