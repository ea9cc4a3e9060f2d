package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/renoir-go/renoir/engine/connector"
)

// A Sink sends a stream of Message to a topic, which must exist. Each replica sends its own, in order.
//
// When the job succeeds, all brokers in sync have stored every message once. When it fails or is
// interrupted, some of the messages may have been stored, none of them twice; such a job is never run again by itself.
type Sink struct {
	Cluster Cluster
	Topic   string

	_ struct{}
}

type output struct{ Sink }

// Plan implements connector.Sink.
func (s Sink) Plan(row reflect.Type) (connector.Writing, error) {
	switch {
	case row != reflect.TypeFor[Message]():
		return connector.Writing{}, fmt.Errorf("takes a stream of kafka.Message for a kafka.Sink, not of %v; "+
			"Map the elements first", row)
	case s.Topic == "":
		return connector.Writing{}, errors.New("was given a kafka.Sink that names no Topic")
	}
	return connector.Writing{Output: output{s}, InSession: s.Cluster.Password != ""}, nil
}

// Open implements connector.Output.
func (out output) Open(replica connector.Replica, _ io.Writer) (connector.Writer, error) {
	client, err := out.Cluster.connect(kgo.DefaultProduceTopic(out.Topic))
	if err != nil {
		return nil, err
	}
	w := &writer{Sink: out.Sink, client: client}
	w.ctx, w.fail = context.WithCancelCause(replica.Context())
	go w.watch()
	return w, nil
}

type writer struct {
	Sink
	client *kgo.Client
	ctx    context.Context // ends with the first failure
	fail   context.CancelCauseFunc
	stored atomic.Int64
}

// watch fails the writer when messages wait and none gets stored. The client
// itself never gives up on one that it has sent, since that could make a duplicate.
func (w *writer) watch() {
	ticker := time.NewTicker(w.Cluster.timeout())
	defer ticker.Stop()
	for stuckAt := int64(-1); ; {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		switch stored := w.stored.Load(); {
		case w.client.BufferedProduceRecords() == 0:
			stuckAt = -1
		case stored == stuckAt:
			w.fail(fmt.Errorf("no broker has taken a message for %v", w.Cluster.timeout()))
		default:
			stuckAt = stored
		}
	}
}

func (w *writer) Write(rows any) (int, error) {
	messages := rows.([]Message)
	for _, m := range messages {
		record := &kgo.Record{Key: slices.Clone(m.Key), Value: slices.Clone(m.Value), Timestamp: m.Time}
		for _, header := range m.Headers {
			record.Headers = append(record.Headers,
				kgo.RecordHeader{Key: header.Key, Value: slices.Clone(header.Value)})
		}
		w.client.Produce(w.ctx, record, w.settle)
	}
	return len(messages), w.failure()
}

func (w *writer) settle(_ *kgo.Record, err error) {
	w.stored.Add(1)
	if err != nil {
		w.fail(err)
	}
}

func (w *writer) failure() error {
	if err := context.Cause(w.ctx); err != nil {
		return w.Cluster.cannot("write", w.Topic, err)
	}
	return nil
}

func (w *writer) Flush() error {
	_ = w.client.Flush(w.ctx) // which fails only if ctx has ended
	return w.failure()
}

func (w *writer) Close() error {
	w.fail(nil)
	w.client.Close()
	return nil
}
