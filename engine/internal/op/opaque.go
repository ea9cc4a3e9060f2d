package op

import "slices"

// opaque lists the operators that look into their elements only by calling their closures, and hand them on
// unchanged if at all. So a source may leave out what no closure reads. To be absent here is always safe.
var opaque = []*Operator{
	Pass, Limit, Count, CountByKey, Filter, FilterKeyed, FilterMap, Inspect, ForEach, Route,
	Map, MapOrFail, MapReplica, MapKeyed, FlatMap, FlatMapOrFail, FlatMapEmit, FlatMapKeyedEmit,
	RichMap, RichFilterMap, RichFlatMap, RichFlatMapEmit, RichMapKeyed,
	Fold, FoldByKey, KeyBy, KeyByNothing, ExtremeByKey, Sort, PickSamples, KeyByRange, Least, Join, Zip,
	FirstByKey, ThinByKey, LeastByKey, AsOfJoin, Narrow, Widen, Reorder,
	SumByPane, PickByPane, BestByPane, WindowFirst, WindowLast, WindowMin, WindowMax,
	Stamp, IntervalJoin, WindowCount, WindowSum, WindowFold, WindowFoldMap,
}

// IsOpaque reports whether the operator's closures are all that looks into its elements. It is false for nil.
func (o *Operator) IsOpaque() bool { return slices.Contains(opaque, o) }
