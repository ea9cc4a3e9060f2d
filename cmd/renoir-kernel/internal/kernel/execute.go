package kernel

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp"
)

// After a failure the kernel takes in requests until none has come for
// quietTime. "Run all" sends its cells one by one, and the first can fail
// before the last has arrived.
const (
	quietTime  = 50 * time.Millisecond
	maxAborted = 10_000
)

type executeRequest struct {
	Code            *string           `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	UserExpressions map[string]string `json:"user_expressions"`
	AllowStdin      bool              `json:"allow_stdin"`
	StopOnError     bool              `json:"stop_on_error"`
}

// newExecuteRequest has the defaults. A client must say that it can give input,
// or a cell would wait for it for ever.
func newExecuteRequest() executeRequest {
	return executeRequest{StoreHistory: true, StopOnError: true}
}

func (e executeRequest) check() error {
	if e.Code == nil {
		return errors.New("it has no code")
	}
	return nil
}

// pythonMessageID is how jupyter_client numbers messages. The protocol has no word for what a front end can show,
// but those that use this library and offer input are consoles, which cannot redraw.
var pythonMessageID = lazy.Regexp(`_\d+_\d+$`)

func (k *Kernel) execute(r request, e executeRequest) object {
	// The context outlives the cell, for the goroutines that do.
	ctx, cancel := context.WithCancel(context.Background())
	k.interrupt.Store(&cancel)
	numbered := e.StoreHistory && !e.Silent
	if numbered {
		k.history.add(*e.Code)
	}
	count := k.history.count()
	if e.Silent {
		k.area.Mute()
	} else {
		k.publish(r, "execute_input", object{"code": *e.Code, "execution_count": count})
		k.area.Begin(count, func(msgType string, content any) { k.publish(r, msgType, content) })
		if e.AllowStdin && pythonMessageID().MatchString(r.ID) {
			k.area.EchoFinalFrames()
		}
	}

	payload, failure := k.run(ctx, r, e, numbered)
	result := k.area.End()
	if failure != nil {
		return k.fail(r, e, failure)
	}
	if numbered {
		k.history.setResult(result["text/plain"])
	}
	return object{
		"status":           "ok",
		"execution_count":  count,
		"payload":          payload,
		"user_expressions": k.evaluate(ctx, e.UserExpressions),
	}
}

func (k *Kernel) run(
	ctx context.Context, r request, e executeRequest, numbered bool,
) (payload []object, failure *session.Failure) {
	if name, ok := lex.HelpRequest(*e.Code); ok {
		return []object{k.page(name)}, nil
	}
	ask := noInput
	if e.AllowStdin {
		ask = func(ctx context.Context) (string, bool) { return k.ask(ctx, r) }
	}
	return []object{}, k.session.Run(ctx, k.newCell(*e.Code, numbered), ask)
}

// newCell names a cell by the number beside it in the notebook. No two cells
// share a name, because a position in an error must say which text it means.
func (k *Kernel) newCell(text string, numbered bool) interp.Cell {
	name := fmt.Sprintf("cell %d", k.history.count())
	if !numbered {
		k.unnumbered++
		name = fmt.Sprintf("unnumbered cell %d", k.unnumbered)
	}
	return interp.Cell{File: name, Line: 1, Text: text}
}

func (k *Kernel) fail(r request, e executeRequest, failure *session.Failure) object {
	reply := errorContent(failure.Kind, failure.Message)
	if !e.Silent {
		shown := maps.Clone(reply)
		delete(shown, "status")
		k.publish(r, "error", shown)
		if e.StopOnError {
			k.collectWaiting()
		}
	}
	reply["execution_count"] = k.history.count()
	return reply
}

// collectWaiting runs before the failure's reply is sent, so a request made in
// knowledge of the failure is never aborted.
func (k *Kernel) collectWaiting() {
	for deadline := time.Now().Add(quietTime); len(k.waiting) < maxAborted; {
		select {
		case r := <-k.shell.requests:
			k.waiting = append(k.waiting, r)
			if r.Type == "execute_request" {
				deadline = time.Now().Add(quietTime)
			}
		case <-time.After(time.Until(deadline)):
			if len(k.shell.requests) == 0 {
				return
			}
		}
	}
}

func (k *Kernel) abortWaiting() {
	waiting := k.waiting
	k.waiting = nil
	for _, r := range waiting {
		if r.Type == "execute_request" {
			k.answer(r, func() object { return object{"status": "aborted", "execution_count": k.history.count()} })
		} else {
			k.handleShell(r)
		}
	}
}

// evaluate gives the values of the expressions that came with a cell.
func (k *Kernel) evaluate(ctx context.Context, expressions map[string]string) object {
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		k.area.Mute()
		failure := k.session.Run(ctx, k.newCell(expressions[name], false), noInput)
		data := output.Data{"text/plain": ""}
		maps.Copy(data, k.area.End())
		if failure != nil {
			values[name] = errorContent(failure.Kind, failure.Message)
		} else {
			values[name] = object{"status": "ok", "data": data, "metadata": object{}}
		}
	}
	return values
}
