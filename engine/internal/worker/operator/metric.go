package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Measurement is a metric's number in its loop, and the sum and the count of some of its values.
type Measurement = [3]float64

// Measure emits a Measurement of a round's float64s, for the metric that its parameter names.
func Measure(c *flow.Context) flow.Operator {
	metric, t := float64(flow.Params[int](c)), new(total[Measurement])
	return flow.Operator{
		Push: func(b *batch.Batch) {
			sum := t.value[1]
			for _, x := range batch.Values[float64](&b.Values) {
				sum += x
			}
			t.value, t.seen = Measurement{metric, sum, t.value[2] + float64(b.Len())}, true
		},
		End: func() { t.end(c) },
	}
}

// A meter adds up the measurements that a leader gets from all its inputs but the first.
type meter struct{ sums, counts []float64 }

func (m *meter) add(b *batch.Batch) {
	for _, measured := range batch.Values[Measurement](&b.Values) {
		metric := int(measured[0])
		for len(m.sums) <= metric {
			m.sums, m.counts = append(m.sums, 0), append(m.counts, 0)
		}
		m.sums[metric] += measured[1]
		m.counts[metric] += measured[2]
	}
}

// means ends a round. A metric that had no element gives NaN.
func (m *meter) means() []float64 {
	means := m.sums
	for i, count := range m.counts {
		means[i] /= count
	}
	*m = meter{}
	return means
}
