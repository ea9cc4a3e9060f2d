package kafka_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/connector/kafka"
	"github.com/renoir-go/renoir/engine/renoir"
)

const topic = "events"

// start gives the test an engine, and brokers with a topic of five partitions.
func start(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, kafka.Cluster) {
	e, err := engine.Open(engine.Config{Cores: 3})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	brokers, err := kfake.NewCluster(append(options, kfake.NumBrokers(2), kfake.SeedTopics(5, topic))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(brokers.Close)
	return brokers, kafka.Cluster{Brokers: brokers.ListenAddrs()}
}

func message(n int) kafka.Message {
	return kafka.Message{Key: fmt.Append(nil, n%50), Value: fmt.Append(nil, n), Time: time.UnixMilli(int64(1000 + n))}
}

func number(m kafka.Message) (int, error) { return strconv.Atoi(string(m.Value)) }

func send(c kafka.Cluster, from, to int) {
	renoir.Range(from, to).SortedBy(cmp.Compare[int]).Map(message).To(kafka.Sink{Cluster: c, Topic: topic})
}

func expectNumbers(t *testing.T, s *renoir.Stream, from, to int) {
	t.Helper()
	var got, want []int
	s.Map(number).Collect(&got)
	renoir.Range(from, to).Collect(&want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %d numbers, want each from %d to %d once", len(got), from, to-1)
	}
}

func TestATopicIsReadUpToItsEnd(t *testing.T) {
	_, c := start(t)
	source := kafka.Source{Cluster: c, Topic: topic}
	expectNumbers(t, renoir.From(source), 0, 0)
	send(c, 0, 5000)
	expectNumbers(t, renoir.From(source), 0, 5000)

	var all []kafka.Message
	renoir.From(source).Collect(&all)
	last := map[string]int{}
	for _, m := range all {
		n, _ := number(m)
		if n < last[string(m.Key)] || !m.Time.Equal(message(n).Time) {
			t.Fatalf("%+v follows %d", m, last[string(m.Key)])
		}
		last[string(m.Key)] = n
	}
	source.Since = time.UnixMilli(5000)
	expectNumbers(t, renoir.From(source), 4000, 5000)
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	_, c := start(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.TransactionalID("test"),
		kgo.DefaultProduceTopic(topic))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for n, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		err := client.BeginTransaction()
		if err == nil {
			err = client.ProduceSync(t.Context(), kgo.KeyStringRecord("k", strconv.Itoa(n))).FirstErr()
		}
		if err == nil {
			err = client.EndTransaction(t.Context(), end)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	expectNumbers(t, renoir.From(kafka.Source{Cluster: c, Topic: topic}), 0, 1)
}

func TestAnEndlessSourceGoesOnWithNewMessages(t *testing.T) {
	_, c := start(t)
	send(c, 0, 10)
	var seen atomic.Int32
	live := renoir.From(kafka.Source{Cluster: c, Topic: topic, Endless: true}).Inspect(func(kafka.Message) {
		if seen.Add(1) == 10 {
			send(c, 10, 20)
		}
	})
	expectNumbers(t, live.Limit(20), 0, 20)
}

func TestAFailedJobHasSentNoMessageTwice(t *testing.T) {
	_, c := start(t)
	err := renoir.Try(func() {
		renoir.Range(0, 90_000).Map(func(n int) kafka.Message {
			if n == 29_000 {
				for renoir.From(kafka.Source{Cluster: c, Topic: topic}).Count() == 0 { // until some are stored
					time.Sleep(10 * time.Millisecond)
				}
				panic("enough")
			}
			return message(n)
		}).To(kafka.Sink{Cluster: c, Topic: topic})
	})
	var got []int
	renoir.From(kafka.Source{Cluster: c, Topic: topic}).Map(number).Collect(&got)
	slices.Sort(got)
	if sent := len(got); err == nil || sent == 0 || len(slices.Compact(got)) != sent || slices.Contains(got, 29_000) {
		t.Errorf("%d messages are stored after the failure %v", sent, err)
	}
}

// A settled source gives every job what was prepared once, as a job that starts again gets it.
type settled struct {
	kafka.Source
	reading connector.Reading
}

func (s settled) Prepare(context.Context) (connector.Reading, error) { return s.reading, nil }

func TestAJobThatStartsAgainReadsTheSameMessagesOrFails(t *testing.T) {
	_, c := start(t)
	send(c, 0, 500)
	source := kafka.Source{Cluster: c, Topic: topic}
	reading, err := source.Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	job := renoir.From(settled{source, reading})
	expectNumbers(t, job, 0, 500)
	send(c, 500, 600)
	expectNumbers(t, job, 0, 500)

	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var expired kadm.Offsets
	expired.AddOffset(topic, 0, 1, -1)
	if _, err := kadm.NewClient(client).DeleteRecords(t.Context(), expired); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, func() { job.Count() }, "expired")
}

func TestCutConnectionsLoseAndRepeatNothing(t *testing.T) {
	brokers, c := start(t)
	for _, request := range []kmsg.Key{kmsg.Produce, kmsg.Fetch} {
		var seen atomic.Int32
		brokers.ControlKey(int16(request), func(kmsg.Request) (kmsg.Response, error, bool) {
			if seen.Add(1) != 2 {
				return nil, nil, false
			}
			return nil, errors.New("cut"), true
		})
		defer func() {
			if seen.Load() < 2 {
				t.Errorf("no %s was cut", request.Name())
			}
		}()
	}
	send(c, 0, 5000)
	expectNumbers(t, renoir.From(kafka.Source{Cluster: c, Topic: topic}), 0, 5000)
}

func expectFailure(t *testing.T, job func(), parts ...string) {
	t.Helper()
	err := renoir.Try(job)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want a failure with %q", err, part)
		}
	}
}

func TestFailuresNameTheTopicAndTheBrokers(t *testing.T) {
	brokers, c := start(t)
	send(c, 0, 10)
	expectFailure(t, func() { renoir.From(kafka.Source{Cluster: c, Topic: "other"}).Count() },
		`"other"`, "UNKNOWN_TOPIC")
	expectFailure(t, func() { renoir.Range(0, 1).To(kafka.Sink{Cluster: c, Topic: topic}) }, "kafka.Message")
	c.Timeout = time.Second
	expectFailure(t, func() {
		renoir.From(kafka.Source{Cluster: c, Topic: topic, Endless: true}).
			ForEach(func(kafka.Message) { brokers.Close() })
	}, "cannot read", c.Brokers[0])
	expectFailure(t, func() { send(c, 0, 1) }, "cannot write", c.Brokers[0])
	expectFailure(t, func() { renoir.From(kafka.Source{Cluster: c, Topic: topic}).Count() },
		"cannot read", c.Brokers[0])
}

func TestAPasswordStaysInTheSession(t *testing.T) {
	_, c := start(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "user", "hunter2"))
	c.User, c.Password, c.Mechanism = "user", "hunter2", "SCRAM-SHA-256"
	send(c, 0, 10)
	source := kafka.Source{Cluster: c, Topic: topic}
	expectNumbers(t, renoir.From(source), 0, 10)
	if reading, err := source.Prepare(t.Context()); err != nil || !reading.InSession {
		t.Errorf("the input would travel: %v", err)
	}
}
