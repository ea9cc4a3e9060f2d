#include "textflag.h"
#include "stubs.h"

// DX carries the closure. Every other register still holds the caller's arguments.
#define STUB(i) MOVQ ·stubClosures+((i)*8)(SB), DX; JMP (DX); PCALIGN $16

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	ALL_STUBS

TEXT ·stubRange(SB), NOSPLIT, $0-16
	LEAQ stubs<>(SB), AX
	MOVQ AX, first+0(FP)
	ADDQ $16, AX
	MOVQ AX, second+8(FP)
	RET

TEXT ·StackUsed(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ 8(AX), AX // the top of the goroutine's stack
	SUBQ SP, AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
