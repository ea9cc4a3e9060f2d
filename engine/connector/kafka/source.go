package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/renoir-go/renoir/engine/connector"
)

// A Source gives a topic's committed messages, as values of type Message. Replicas share the partitions,
// and keep each one's order.
//
// It joins no consumer group and commits no offsets. Each job settles the partitions and the offsets as it starts,
// and if it has to start again it goes back to those, so its result counts every message once.
type Source struct {
	Cluster Cluster
	Topic   string
	// Since leaves out the messages before each partition's first of that time or later.
	Since time.Time
	// Endless goes on with new messages. Otherwise the stream ends where the topic did when the job started.
	Endless bool

	_ struct{}
}

// Describe implements connector.Source.
func (s Source) Describe() connector.Description {
	return connector.Description{Row: Message{}, Endless: s.Endless}
}

// An input is a source with its offsets settled.
type input struct {
	Source
	Partitions []partition
}

type partition struct {
	ID       int32
	From, To int64
}

// Prepare implements connector.Source.
func (s Source) Prepare(ctx context.Context) (connector.Reading, error) {
	partitions, err := s.listPartitions(ctx)
	if err != nil {
		return connector.Reading{}, s.Cluster.cannot("read", s.Topic, err)
	}
	reading := connector.Reading{Input: input{s, partitions}, InSession: s.Cluster.Password != "",
		Version: fmt.Sprint(partitions)}
	for _, p := range partitions {
		reading.Rows += p.To - p.From
	}
	return reading, nil
}

func (s Source) listPartitions(ctx context.Context) ([]partition, error) {
	if s.Topic == "" {
		return nil, errors.New("the Source names no Topic")
	}
	client, err := s.Cluster.connect()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, s.Cluster.timeout())
	defer cancel()
	admin := kadm.NewClient(client)
	var starts kadm.ListedOffsets
	if s.Since.IsZero() {
		starts, err = admin.ListStartOffsets(ctx, s.Topic)
	} else {
		starts, err = admin.ListOffsetsAfterMilli(ctx, s.Since.UnixMilli(), s.Topic)
	}
	if err := cmp.Or(err, starts.Error()); err != nil {
		return nil, err
	}
	ends, err := admin.ListCommittedOffsets(ctx, s.Topic)
	if err := cmp.Or(err, ends.Error()); err != nil {
		return nil, err
	}
	var partitions []partition
	for id, start := range starts[s.Topic] {
		partitions = append(partitions, partition{id, start.Offset, max(start.Offset, ends[s.Topic][id].Offset)})
	}
	slices.SortFunc(partitions, func(a, b partition) int { return cmp.Compare(a.ID, b.ID) })
	return partitions, nil
}

// Open implements connector.Input.
func (in input) Open(replica connector.Replica) (connector.Reader, error) {
	r := &reader{Source: in.Source, replica: replica, ends: map[int32]int64{}, heard: time.Now()}
	starts := map[int32]kgo.Offset{}
	for i, p := range in.Partitions {
		if i%replica.Count() == replica.Index() && (in.Endless || p.From < p.To) {
			starts[p.ID], r.ends[p.ID] = kgo.NewOffset().At(p.From), p.To
			r.total += p.To - p.From
		}
	}
	var err error
	r.client, err = in.Cluster.connect(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{in.Topic: starts}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(),                    // a partition's last offset may be a transaction's marker
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), // messages that expire before they are read are an error
		kgo.FetchMaxWait(time.Second),
	)
	return r, err
}

type reader struct {
	Source
	replica     connector.Replica
	client      *kgo.Client
	ends        map[int32]int64 // of the partitions that are not finished
	done, total int64
	heard       time.Time // when the brokers last showed that they are there
}

// longestWait lets the replica send on what it has while the topic is quiet.
const longestWait = 20 * time.Millisecond

func (r *reader) Read(rows any) (n int, err error) {
	if len(r.ends) == 0 {
		return 0, io.EOF
	}
	messages := rows.([]Message)
	ctx, cancel := context.WithTimeout(r.replica.Context(), longestWait)
	defer cancel()
	fetches := r.client.PollRecords(ctx, len(messages))
	for _, fault := range fetches.Errors() {
		if errors.Is(fault.Err, kerr.OffsetOutOfRange) {
			fault.Err = fmt.Errorf("messages of partition %d expired before they were read", fault.Partition)
		}
		if !errors.Is(fault.Err, ctx.Err()) {
			return 0, r.Cluster.cannot("read", r.Topic, fault.Err)
		}
	}
	for record := range fetches.RecordsAll() {
		if r.take(record) {
			messages[n] = messageOf(record)
			n++
		}
	}
	if fetches.NumRecords() > 0 {
		r.heard = time.Now()
	}
	return n, r.checkSilence()
}

// take reports whether a record is one of the stream's messages.
func (r *reader) take(record *kgo.Record) bool {
	if r.Endless {
		return !record.Attrs.IsControl()
	}
	end, open := r.ends[record.Partition]
	if open && record.Offset >= end-1 {
		delete(r.ends, record.Partition)
		r.client.PauseFetchPartitions(map[string][]int32{r.Topic: {record.Partition}})
	}
	r.done++
	r.replica.Progress(min(r.done, r.total), r.total)
	return open && record.Offset < end && !record.Attrs.IsControl()
}

// checkSilence is needed because the client tries again for ever. Only an endless stream may be quiet.
func (r *reader) checkSilence() error {
	if time.Since(r.heard) < r.Cluster.timeout() {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.replica.Context(), r.Cluster.timeout())
	defer cancel()
	err := r.client.Ping(ctx)
	if err == nil && !r.Endless {
		err = fmt.Errorf("its remaining messages did not come within %v", r.Cluster.timeout())
	}
	if err != nil {
		return r.Cluster.cannot("read", r.Topic, err)
	}
	r.heard = time.Now()
	return nil
}

func messageOf(record *kgo.Record) Message {
	m := Message{
		// Without copies, a message that is kept would keep its whole fetch.
		Key: slices.Clone(record.Key), Value: slices.Clone(record.Value),
		Time: record.Timestamp.UTC(), Partition: int(record.Partition), Offset: record.Offset,
	}
	for _, header := range record.Headers {
		m.Headers = append(m.Headers, Header{Key: header.Key, Value: slices.Clone(header.Value)})
	}
	return m
}

func (r *reader) Close() error {
	r.client.Close()
	return nil
}
