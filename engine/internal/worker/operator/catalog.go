// Package operator holds what each operator does to batches.
//
// An operator is a flow.Constructor. Those that call closures are generic: a
// job's program instantiates them at the users' types, and the session at any.
// Each instance is compiled with the job, so generic code here does little more
// than call closures, and leaves the rest to packages batch and flow.
package operator

import "github.com/renoir-go/renoir/engine/internal/worker/flow"

// Interpreted returns every operator by name, instantiated for interpreted closures.
func Interpreted() map[string]flow.Constructor {
	return map[string]flow.Constructor{
		"Range":       Range,
		"Generate":    Generate[any],
		"Empty":       Empty,
		"ReadText":    ReadText,
		"Store":       Store,
		"Stored":      Stored,
		"CountStored": CountStored,

		"Pass":          Pass,
		"Map":           Map[any, any],
		"MapOrFail":     MapOrFail[any, any],
		"MapReplica":    MapReplica[any, any],
		"Filter":        Filter[any],
		"FilterMap":     FilterMap[any, any],
		"FlatMap":       FlatMap[any, any],
		"FlatMapOrFail": FlatMapOrFail[any, any],
		"FlatMapEmit":   FlatMapEmit[any, any],
		"SkipNil":       SkipNil,
		"Limit":         Limit,
		"ForEach":       ForEach[any],
		"CountCopies":   CountCopies,

		"Fold":    Fold[any, any],
		"Reduce":  Reduce[any],
		"Combine": Combine[any],
		"Count":   Count,
		"Last":    Last,

		"KeyBy":        KeyBy[any, any],
		"KeyByHash":    KeyByHash,
		"MapKeyed":     MapKeyed[any, any, any],
		"FoldByKey":    FoldByKey[any, any],
		"ReduceByKey":  ReduceByKey[any],
		"CombineByKey": CombineByKey[any],
		"CountByKey":   CountByKey,
		"SumByKey":     SumByKey,

		"KeyBySelf":        KeyBySelf,
		"FirstByKey":       FirstByKey,
		"FilterKeyed":      FilterKeyed[any, any],
		"FlatMapKeyedEmit": FlatMapKeyedEmit[any, any, any],
		"TallyByKey":       TallyByKey,
		"MeanByKey":        MeanByKey,
		"ExtremeByKey":     ExtremeByKey[any, any],

		"Inspect": Inspect[any],
		"Flatten": Flatten,
		"Route":   Route[any],
		"MapMemo": MapMemo[any, any],

		"RichMap":         RichMap[any, any, any],
		"RichFilterMap":   RichFilterMap[any, any, any],
		"RichFlatMap":     RichFlatMap[any, any, any],
		"RichFlatMapEmit": RichFlatMapEmit[any, any, any],
		"RichMapKeyed":    RichMapKeyed[any, any, any, any],
		"MapWithTotal":    MapWithTotal[any, any, any],

		"TakeCensus": TakeCensus,
		"Number":     Number,
		"Draw":       Draw,
		"Strays":     Strays,
		"Batch":      Batch,

		"Sort":        Sort[any],
		"MergeSorted": MergeSorted[any],
		"Least":       Least[any],
		"Join":        Join[any, any, any],
		"Zip":         Zip[any, any, any],

		"Seq":            Seq[any],
		"MapAsync":       MapAsync[any, any],
		"MapAsyncOrFail": MapAsyncOrFail[any, any],

		"Stamp":         Stamp[any],
		"Reorder":       Reorder,
		"IntervalJoin":  IntervalJoin[any, any, any],
		"KeyByNothing":  KeyByNothing,
		"WindowCount":   WindowCount[any],
		"WindowSum":     WindowSum[any, any],
		"WindowFirst":   WindowFirst[any],
		"WindowLast":    WindowLast[any],
		"WindowMin":     WindowMin[any],
		"WindowMax":     WindowMax[any],
		"WindowFold":    WindowFold[any, any],
		"WindowFoldMap": WindowFoldMap[any, any, any],
		"WindowMap":     WindowMap[any, any],

		"ApplyMessages":      ApplyMessages[any, any],
		"ApplyMessagesKnown": ApplyMessagesKnown[any, any],
		"FinalValues":        FinalValues,
		"LeadDelta":          LeadDelta,

		"Feed":     Feed,
		"Shelve":   Shelve,
		"Unshelve": Unshelve,
		"Deal":     Deal,
		"Lead":     Lead,
		"Keep":     Keep,
	}
}
