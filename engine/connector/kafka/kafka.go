// Package kafka reads and writes Kafka topics. It is written on package connector alone.
//
//	events := renoir.From(kafka.Source{Cluster: kafka.Cluster{Brokers: []string{"localhost:9092"}}, Topic: "events"})
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/renoir-go/renoir/engine/connector"
)

func init() {
	connector.Register(input{})
	connector.Register(output{})
}

// A Message is one record of a topic.
type Message struct {
	Key, Value []byte
	Headers    []Header
	// Time is set by the sink if it is zero.
	Time time.Time
	// Partition and Offset say where a source found the message. A sink chooses the partition by the key.
	Partition int
	Offset    int64

	_ struct{}
}

// A Header is a name and a value that a message carries.
type Header struct {
	Key   string
	Value []byte

	_ struct{}
}

// A Cluster says how to reach the brokers. With a Password, all replicas run in the session, so that no peer gets it.
type Cluster struct {
	// Brokers holds addresses such as "localhost:9092".
	Brokers []string
	TLS     bool
	// Mechanism is "PLAIN", which is the default, "SCRAM-SHA-256" or "SCRAM-SHA-512".
	User, Password, Mechanism string
	// Timeout is how long the brokers may be out of reach before the job fails. The default is 30 seconds.
	Timeout time.Duration

	_ struct{}
}

func (c Cluster) timeout() time.Duration {
	if c.Timeout <= 0 {
		return 30 * time.Second
	}
	return c.Timeout
}

func (c Cluster) connect(options ...kgo.Opt) (*kgo.Client, error) {
	if len(c.Brokers) == 0 {
		return nil, errors.New("the Kafka Cluster names no Brokers")
	}
	options = append(options, kgo.SeedBrokers(c.Brokers...))
	if c.TLS {
		options = append(options, kgo.DialTLSConfig(new(tls.Config)))
	}
	switch login := (scram.Auth{User: c.User, Pass: c.Password}); {
	case c.User == "":
	case c.Mechanism == "" || c.Mechanism == "PLAIN":
		options = append(options, kgo.SASL(plain.Auth{User: c.User, Pass: c.Password}.AsMechanism()))
	case c.Mechanism == "SCRAM-SHA-256":
		options = append(options, kgo.SASL(login.AsSha256Mechanism()))
	case c.Mechanism == "SCRAM-SHA-512":
		options = append(options, kgo.SASL(login.AsSha512Mechanism()))
	default:
		return nil, fmt.Errorf("the Mechanism %q is not PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", c.Mechanism)
	}
	return kgo.NewClient(options...)
}

// cannot words a failure with the topic and the brokers' addresses.
func (c Cluster) cannot(verb, topic string, err error) error {
	return fmt.Errorf("cannot %s the topic %q at %s: %w", verb, topic, strings.Join(c.Brokers, ", "), err)
}
