package engine_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

func TestKafkaRunsInJobProcessesOnPeers(t *testing.T) {
	brokers, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, "numbers"))
	if err != nil {
		t.Fatal(err)
	}
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 1, Cluster: cluster.Config{LocalPeers: 1}})
	defer brokers.Close()
	got := s.run(fmt.Sprintf(`
import "github.com/renoir-go/renoir/engine/connector/kafka"
c := kafka.Cluster{Brokers: %#v}
renoir.Range(0, 1000).Map(func(n int) kafka.Message {
	return kafka.Message{Key: []byte{byte(n)}, Value: make([]byte, n)}
}).To(kafka.Sink{Cluster: c, Topic: "numbers"})
var sizes []int
renoir.From(kafka.Source{Cluster: c, Topic: "numbers"}).Map(func(m kafka.Message) int { return len(m.Value) }).Collect(&sizes)
slices.Sort(sizes)
fmt.Println(len(sizes), len(slices.Compact(sizes)))`, brokers.ListenAddrs()))
	reading := lastStats().Blocks[0]
	if got.output != "1000 1000" || len(got.notes) > 0 || len(reading.Operators) != 2 || reading.Replicas[1].In == 0 {
		t.Errorf("got %+v, by %+v", got, reading)
	}
}
