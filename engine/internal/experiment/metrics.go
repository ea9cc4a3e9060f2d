package experiment

import (
	"math"
	"slices"
)

// A Metric is a curve that a loop's body has measured.
type Metric struct {
	Name string
	// Values starts with round 1. It has NaN for a round in which the metric had no element.
	Values []float64
}

// measure notes a metric's value in the latest of the record's own rounds.
func (r *Record) measure(name string, value float64) {
	i := slices.IndexFunc(r.metrics, func(m Metric) bool { return m.Name == name })
	if i < 0 {
		i, r.metrics = len(r.metrics), append(r.metrics, Metric{Name: name})
	}
	r.metrics[i].Values = append(resized(r.metrics[i].Values, r.states.Len()-1), value)
}

// Metrics returns the curves of all the record's rounds.
func (r *Record) Metrics() (metrics []Metric) {
	if r.parent != nil {
		metrics = r.parent.Metrics()
	}
	for i := range metrics {
		metrics[i].Values = resized(metrics[i].Values, r.from)
	}
	for _, own := range r.metrics {
		i := slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == own.Name })
		if i < 0 {
			i, metrics = len(metrics), append(metrics, Metric{Name: own.Name, Values: resized(nil, r.from)})
		}
		metrics[i].Values = append(metrics[i].Values, own.Values...)
	}
	for i := range metrics {
		metrics[i].Values = resized(metrics[i].Values, r.Rounds())
	}
	return metrics
}

// resized cuts values short, or fills them up with NaN.
func resized(values []float64, length int) []float64 {
	for len(values) < length {
		values = append(values, math.NaN())
	}
	return values[:length]
}
