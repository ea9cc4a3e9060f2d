package sketch

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
)

// A Column gathers what Describe says about one field. Text from a file read without a struct
// is both measured and counted, until it turns out not to be numbers.
type Column struct {
	Field
	// Count is the number of values that are not missing.
	Count int64
	Unit  Unit
	// Lowest and Highest are exact.
	Lowest, Highest any
	Tally           Tally

	low, high Number
	moments   Moments
	sample    sample[float64]
}

// SampleSize is the most values whose quantiles are exact.
const SampleSize = 30_000

func (c *Column) add(v reflect.Value, random *rand.PCG) {
	v = Indirect(v)
	untyped := c.Measure && c.Tallied
	if !v.IsValid() || v.Kind() == reflect.String && (v.Len() == 0 || untyped && isMissing(v.String())) {
		return
	}
	if c.Measure && c.Unit != Other {
		n := c.Read(v)
		if math.IsNaN(n.X) {
			return
		}
		if v.Kind() == reflect.Bool {
			n.Unit = Other
		}
		c.Unit = c.Unit.Join(n.Unit)
		c.measure(n, v, random)
	}
	if c.Tallied {
		c.Tally.add(v)
	}
	c.Count++
}

func (c *Column) measure(n Number, v reflect.Value, random *rand.PCG) {
	if c.Unit == Other {
		return
	}
	if c.Count == 0 || n.less(c.low) {
		c.low, c.Lowest = n, c.Exact(v)
	}
	if c.Count == 0 || c.high.less(n) {
		c.high, c.Highest = n, c.Exact(v)
	}
	c.moments.Add(n.X)
	if number, wanted := c.sample.draw(random); wanted {
		c.sample.keep(SampleSize, lot[float64]{number, n.X})
	}
}

func (c *Column) merge(other *Column) {
	if other.Count == 0 {
		return
	}
	if c.Count == 0 || other.low.less(c.low) {
		c.low, c.Lowest = other.low, other.Lowest
	}
	if c.Count == 0 || c.high.less(other.high) {
		c.high, c.Highest = other.high, other.Highest
	}
	c.Count += other.Count
	c.Unit = c.Unit.Join(other.Unit)
	c.moments.Merge(other.moments)
	c.sample.keep(SampleSize, other.sample.drawn...)
	c.Tally.merge(other.Tally)
}

// Moments returns those of the values.
func (c *Column) Moments() Moments { return c.moments }

// Quartiles returns the three quartiles of at least one value. Beyond SampleSize they are a sample's.
func (c *Column) Quartiles() [3]float64 {
	values := c.sample.values(SampleSize)
	slices.Sort(values)
	var quartiles [3]float64
	for i := range quartiles {
		rank, fraction := math.Modf(float64(i+1) / 4 * float64(len(values)-1))
		quartiles[i] = Between(values[int(rank)], values[min(int(rank)+1, len(values)-1)], fraction)
	}
	return quartiles
}

// Between returns the number that lies a fraction of the way from low to high.
func Between(low, high, fraction float64) float64 {
	if fraction == 0 || low == high {
		return low
	}
	// The conversions keep a processor from fusing the steps, which would change the last digit.
	if distance := high - low; Finite(distance) {
		return low + float64(distance*fraction)
	}
	return float64(low*(1-fraction)) + float64(high*fraction)
}

// Moments gather the mean and the spread of numbers.
type Moments struct {
	Count             int64
	sum, compensation float64 // of the values times sumScale
	mean, squares     float64 // by Welford's method, for the spread
}

// sumScale keeps a sum of huge values finite. As a power of two, it costs no precision.
const sumScale = 0x1p-64

// Add takes a number.
func (m *Moments) Add(x float64) {
	m.Count++
	m.addToSum(x * sumScale)
	delta := x - m.mean
	m.mean += delta / float64(m.Count)
	m.squares += delta * (x - m.mean)
}

// addToSum is Neumaier's summation: the mean of a billion values is still right to the digits shown.
func (m *Moments) addToSum(x float64) {
	sum := m.sum + x
	if math.Abs(m.sum) >= math.Abs(x) {
		m.compensation += m.sum - sum + x
	} else {
		m.compensation += x - sum + m.sum
	}
	m.sum = sum
}

// Merge takes all the numbers that other has taken.
func (m *Moments) Merge(other Moments) {
	if m.Count == 0 {
		*m = other
		return
	}
	if other.Count == 0 {
		return
	}
	delta, share := other.mean-m.mean, float64(other.Count)/float64(m.Count+other.Count)
	m.squares += other.squares + delta*delta*float64(m.Count)*share
	m.mean += delta * share
	m.Count += other.Count
	m.addToSum(other.sum)
	m.compensation += other.compensation
}

// Mean is NaN for no numbers.
func (m Moments) Mean() float64 {
	sum := m.sum
	if Finite(sum) {
		sum += m.compensation
	}
	return sum / float64(m.Count) / sumScale
}

// Deviation is the standard deviation of a sample. It is NaN for fewer than two numbers.
func (m Moments) Deviation() float64 {
	if m.Count < 2 {
		return math.NaN()
	}
	return math.Sqrt(m.squares / float64(m.Count-1))
}

// A Tally counts values by the method of Misra and Gries: exactly while few are
// distinct; after that it forgets the rare ones, and its counts are lower bounds.
type Tally struct {
	Counts map[string]*Tallied // by identity
	// Dropped is the most by which a count can be short.
	Dropped  int64
	identity []byte
}

// Tallied is a value with its count.
type Tallied struct {
	Value any
	Count int64
}

// TallySize is the most distinct values that are counted exactly.
const TallySize = 10_000

func (t *Tally) add(v reflect.Value) {
	t.identity = appendIdentity(t.identity[:0], v, 0)
	if known := t.Counts[string(t.identity)]; known != nil {
		known.Count++
		return
	}
	switch {
	case t.Counts == nil:
		t.Counts = map[string]*Tallied{}
	case len(t.Counts) >= TallySize:
		t.Dropped++
		maps.DeleteFunc(t.Counts, func(_ string, known *Tallied) bool {
			known.Count--
			return known.Count == 0
		})
		return
	}
	t.Counts[string(t.identity)] = &Tallied{detached(v), 1}
}

// detached is kept, but a string is cut short and does not hold on to the block of a file that it lies in.
func detached(v reflect.Value) any {
	const longest = 1000
	if v.Kind() != reflect.String {
		return kept(v)
	}
	own := strings.Clone(v.String()[:min(v.Len(), longest)])
	return reflect.ValueOf(own).Convert(v.Type()).Interface()
}

func (t *Tally) merge(other Tally) {
	t.Dropped += other.Dropped
	if t.Counts == nil {
		t.Counts = other.Counts
		return
	}
	for identity, theirs := range other.Counts {
		if known := t.Counts[identity]; known != nil {
			known.Count += theirs.Count
		} else {
			t.Counts[identity] = theirs
		}
	}
}
