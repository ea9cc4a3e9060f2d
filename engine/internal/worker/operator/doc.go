// Package operator holds what each operator does to batches.
//
// An operator is a flow.Constructor. Those that call closures are generic: a
// job's program instantiates them at the users' types, and the session at any.
// Each instance is compiled with the job, so generic code here does little more
// than call closures, and leaves the rest to packages batch, state and flow.
// Package op lists them all.
package operator
