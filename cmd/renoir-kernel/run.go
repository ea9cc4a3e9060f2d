package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kernel"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

func runKernel(args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return usageError()
	}
	// Some front ends add arguments of their own, such as a script's name.
	config, err := parseFlags(flag.NewFlagSet("renoir-kernel run", flag.ContinueOnError), args[1:])
	if err != nil {
		return err
	}
	link, err := supervise.Attach()
	if err != nil {
		return err
	}
	if link != nil { // the kernel has run this program again, to hold the session
		config = link.Configure(config, "cmd/renoir-kernel")
		session.Serve(link, func(out view.Output) (supervise.Session, error) { return interp.New(config, out) })
	}
	return serveJupyter(args[0])
}

func serveJupyter(connectionFile string) error {
	connection, err := protocol.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	codec, err := protocol.NewCodec(connection.SignatureScheme, connection.Key)
	if err != nil {
		return err
	}
	if connection.Key == "" {
		fmt.Fprintln(os.Stderr,
			"renoir-kernel: the connection file has no key, so anyone who can reach the kernel can run code")
	}

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	// The log is Jupyter's standard error, which may close before the kernel has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if parent, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && parent > 0 {
		go func() {
			if awaitExit(parent) {
				stop()
			}
		}()
	}

	listeners, err := connection.Listen()
	if err != nil {
		return err
	}
	k, err := kernel.New(ctx, kernel.Config{Listeners: listeners, Codec: codec, SessionArgs: os.Args, Log: os.Stderr})
	if err != nil {
		return err
	}
	go func() {
		for range interrupts {
			k.Interrupt()
		}
	}()
	k.Serve()
	return nil
}
