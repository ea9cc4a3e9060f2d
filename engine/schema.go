package engine

import (
	"context"

	"github.com/renoir-go/renoir/engine/internal/schema"
)

// A FileSchema holds a file's first rows, and a cell that reads the file into a struct that suits it.
type FileSchema = schema.Schema

// Schema examines the CSV, JSON Lines or Parquet files that a glob matches.
func Schema(ctx context.Context, glob string) (*FileSchema, error) { return schema.Of(ctx, glob) }
