package renoir

import (
	"context"
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// From returns the rows of a source that is written on package engine/connector. Each job reads it anew.
//
//	renoir.From(Countdown{Start: 10}) // a type with the methods of connector.Source
func From(source connector.Source) *Stream {
	c := newCall("From")
	if source == nil || source.Describe().Row == nil {
		c.refuse("takes a source whose Description has a value of the rows' type as its Row")
	}
	return newStream(c.from(source))
}

// To runs the stream and gives its elements to a sink that is written on package engine/connector.
//
//	events.To(Archive{Folder: "events"}) // a type with the methods of connector.Sink
func (s *Stream) To(sink connector.Sink) {
	c := s.call("To")
	if sink == nil {
		c.refuse("takes a sink; this is nil")
	}
	c.sink(c.to(sink))
}

func (c *call) from(source connector.Source) *plan.Node {
	description := source.Describe()
	c.types["T"] = reflect.TypeOf(description.Row)
	n := c.source(op.Read, c.element("T"))
	n.Endless, n.Ordered = description.Endless, !description.Endless
	n.Origin = reflect.ValueOf(source)
	n.Examine = func(ctx context.Context, n plan.Node) (*plan.Node, error) {
		reading, err := source.Prepare(ctx)
		if err != nil {
			return nil, err
		}
		n.Size, n.Notes = reading.Rows, reading.Notes
		n.Versions = map[string]string{"input from " + n.Label: reading.Version}
		if in, ok := reading.Input.(files.Input); ok {
			n.Files, n.Versions, n.Narrow = in.Files, in.Versions(), narrowing(ctx, in)
			reading.Input = in.Portable()
		}
		n.Unversioned = reading.Version == "" && len(n.Files) == 0
		if reading.InSession || !encodeInto(&n, reading.Input) {
			n.Operator, n.Local = nil, operator.ReadFrom(reading.Input)
		}
		return &n, nil
	}
	return n
}

// to makes two nodes: one that encodes rows on their replicas, and one that takes the bytes in the session.
func (c *call) to(sink connector.Sink) plan.Sink {
	writing, err := sink.Plan(c.in.Value)
	if err != nil {
		c.refuse("%w", err)
	}
	transaction := writing.Transaction
	write := c.after(c.in, op.Write)
	if writing.OneReplica {
		write.Gathered()
	}
	write.Value, write.Stamped, write.Effects = reflect.TypeFor[[]byte](), false, transaction == nil
	write.Batching = plan.Batching{Size: 1} // each element is a large chunk
	write.Examine = func(_ context.Context, n plan.Node) (*plan.Node, error) {
		output := writing.Output
		if out, ok := output.(files.Output); ok {
			out.Columns = n.Header.Order() // known only now that the source has been examined
			output = out
		}
		if writing.InSession || !encodeInto(&n, output) {
			n.Operator, n.Local = nil, operator.WriteTo(output)
		}
		return &n, nil
	}
	deliver := minor(c.after(write, nil))
	deliver.Local, deliver.Effects = operator.Deliver(transaction), writing.Irreversible
	if transaction == nil {
		return plan.Sink{Node: deliver}
	}
	finish := func() error { return transaction.Finish(experiment.Current().Context()) }
	return plan.Sink{
		Node:   deliver,
		Check:  c.atCall(finish),
		Commit: c.atCall(transaction.Commit),
		Abort:  transaction.Abort,
	}
}

// encodeInto stores an input or an output in a node, for other processes, and reports whether its type allows that.
func encodeInto[I any](n *plan.Node, endpoint I) bool {
	data, packages, err := codec.EncodeRegistered(endpoint)
	if err == nil {
		n.Params, n.Packages = flow.Encode(data), packages
	}
	return err == nil
}

// atCall returns a step whose error names the call.
func (c *call) atCall(step func() error) func() error {
	return func() error {
		if err := step(); err != nil {
			return plan.ErrorAt(c.at, "%s: %w", c.name, err)
		}
		return nil
	}
}
