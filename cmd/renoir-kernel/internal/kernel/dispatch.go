package kernel

import (
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
)

// object is the content of a message that is written in one place.
type object = map[string]any

func (k *Kernel) publishStatus(r request, state string) {
	k.publish(r, "status", object{"execution_state": state})
}

func (k *Kernel) handleShell(r request) {
	switch r.Type {
	case "execute_request":
		handle(k, r, newExecuteRequest(), k.execute)
		k.abortWaiting()
	case "complete_request":
		handle(k, r, cursorRequest{}, k.complete)
	case "inspect_request":
		handle(k, r, cursorRequest{}, k.inspect)
	case "is_complete_request":
		handle(k, r, cursorRequest{}, k.checkComplete)
	case "history_request":
		handle(k, r, historyRequest{}, k.history.find)
	case "comm_info_request":
		k.answer(r, func() object { return object{"status": "ok", "comms": object{}} })
	case "comm_open":
		handle(k, r, commOpen{}, k.refuseComm)
	default:
		k.handleControl(r)
	}
}

// handleControl has the requests that are safe while a cell runs.
func (k *Kernel) handleControl(r request) {
	switch r.Type {
	case "kernel_info_request":
		k.answer(r, kernelInfo)
	case "interrupt_request":
		k.answer(r, func() object {
			k.Interrupt()
			return object{"status": "ok"}
		})
	case "shutdown_request":
		handle(k, r, shutdownRequest{}, k.acceptShutdown)
	default:
		k.answer(r, func() object {
			return errorContent("Unsupported", fmt.Sprintf("the kernel does not take %s on this channel", r.Type))
		})
	}
}

// checked is content that can be valid JSON and still make no sense.
type checked interface{ check() error }

// handle reads a request's content over its defaults, and answers it.
func handle[C any](k *Kernel, r request, content C, handler func(request, C) object) {
	err := json.Unmarshal(r.Content, &content)
	if c, ok := any(content).(checked); ok && err == nil {
		err = c.check()
	}
	if err != nil {
		k.log.Warn("dropped a message", "type", r.Type, "reason", fmt.Errorf("%w: %w", protocol.ErrMalformed, err))
		return
	}
	k.answer(r, func() object { return handler(r, content) })
}

// answer does a request's work between busy and idle, which is how clients know
// that they have all its output. Only a type that ends in _request has a reply.
func (k *Kernel) answer(r request, work func() object) {
	k.publishStatus(r, "busy")
	reply := work()
	if name, ok := strings.CutSuffix(r.Type, "_request"); ok {
		_, frames := k.codec.Encode(r.Route, name+"_reply", r.Header, reply)
		r.channel.Send(r.client, frames)
	}
	k.publishStatus(r, "idle")
}

func errorContent(name, message string) object {
	lines := strings.Split(message, "\n")
	return object{"status": "error", "ename": name, "evalue": lines[0], "traceback": lines}
}

func kernelInfo() object {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	return object{
		"status":                 "ok",
		"protocol_version":       protocol.Version,
		"implementation":         "renoir",
		"implementation_version": version,
		"language_info": object{
			"name":            "go",
			"version":         strings.TrimPrefix(runtime.Version(), "go"),
			"mimetype":        "text/x-go",
			"file_extension":  ".go",
			"codemirror_mode": "go",
			"pygments_lexer":  "go",
		},
		"banner":             "Renoir: dataflow in Go. Type %help for help.",
		"help_links":         []object{{"text": "Go's standard library", "url": "https://pkg.go.dev/std"}},
		"debugger":           false,
		"supported_features": []string{},
	}
}

type shutdownRequest struct {
	Restart bool `json:"restart"`
}

// acceptShutdown treats a restart the same: starting the next kernel is Jupyter's part.
func (k *Kernel) acceptShutdown(r request, content shutdownRequest) object {
	reply := object{"status": "ok", "restart": content.Restart}
	k.publish(r, "shutdown_reply", reply)
	k.shutDown()
	return reply
}

type commOpen struct {
	ID string `json:"comm_id"`
}

// refuseComm tells a widget that it has no counterpart here.
func (k *Kernel) refuseComm(r request, content commOpen) object {
	k.publish(r, "comm_close", object{"comm_id": content.ID, "data": object{}})
	return nil
}
