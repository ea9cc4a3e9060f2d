package experiment

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/keep"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/oserror"
	"github.com/renoir-go/renoir/internal/linkage"
)

// openEntry returns nil if the disk is too full for one.
func (q *request) openEntry(folder, kind string, id keep.Identity) (*keep.Entry, error) {
	entry, err := keep.Open(folder, kind, id)
	if errors.Is(err, syscall.ENOSPC) {
		q.noteNotKept(folder, err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if entry.LacksManifest() {
		q.note("running the %s anew, in the place of the files in %s: those have no manifest.json, "+
			"so it was removed, or their run ended before its first checkpoint", kind, entry.Path())
	} else if differences := entry.Differences(); entry.Run == "" && differences != nil {
		q.note("running the %s anew, because %s since the one that is kept in %s, which stays there",
			kind, haveChanged(differences), folder)
	}
	return entry, nil
}

func (q *request) noteNotKept(folder string, err error) {
	q.note("Keep cannot write to %s (%v); the job goes on, and what was kept before still stands",
		folder, oserror.Cause(err))
}

func cannotKeep(why error) error { return fmt.Errorf("the option Keep is not possible here: %w", why) }

// checkStorable refuses types whose values only this session could read back.
func checkStorable(types ...reflect.Type) error {
	for _, t := range types {
		if t != nil && holdsInterface(t) {
			return fmt.Errorf("%s holds values in interfaces, whose types a later session would not know",
				gotype.Name(t))
		}
	}
	return nil
}

func holdsInterface(t reflect.Type) bool {
	return slices.ContainsFunc(linkage.Parts(t), func(t reflect.Type) bool { return t.Kind() == reflect.Interface })
}

// noteUnseen is for a result that is read from its folder.
func (q *request) noteUnseen(entry *keep.Entry, p *job.Plan) {
	if isUnforeseeable(p, p.Nodes) {
		q.note("Keep cannot see whether its random numbers, or what it reads from outside, would be the same today; "+
			"remove %s for a new run", entry.Path())
	}
}

func writeChunk(write func([]byte) error, chunk flow.Chunk) error {
	header := keep.ChunkHeader{Replica: int64(chunk.Replica), Replicas: int64(chunk.Replicas), Elements: chunk.Elements}
	if chunk.Last {
		header.Last = 1
	}
	payload, err := binary.Append(nil, binary.LittleEndian, header)
	return cmp.Or(err, write(append(payload, chunk.Data...)))
}

// readElements returns nil if the entry has no such file.
func (q *request) readElements(entry *keep.Entry, name string) (*record.Elements, error) {
	if _, ok := entry.Files[name]; !ok {
		return nil, nil
	}
	elements := q.session.archive.NewElements()
	err := entry.Read(q.ctx, name, func(payload []byte) error {
		var h keep.ChunkHeader
		size, err := binary.Decode(payload, binary.LittleEndian, &h)
		if err == nil {
			_ = elements.Add(flow.Chunk{ // on a full disk they stay in memory
				Replica: int(h.Replica), Replicas: int(h.Replicas), Elements: h.Elements,
				Last: h.Last != 0, Data: payload[size:],
			})
		}
		return err
	})
	if err == nil && !elements.Complete() {
		err = entry.Damaged(name)
	}
	return elements, err
}

const cacheFile = "elements" + keep.Extension

// fillKept reads the elements from a folder if they are there, and otherwise leaves them there.
func (c *cache) fillKept(q *request, stream *plan.Node, folder string) error {
	p, err := q.planFor([]*plan.Node{c.writer})
	if err != nil {
		return err
	}
	id, err := q.identityOf(p, stream)
	if err := cmp.Or(checkStorable(stream.Value), err); err != nil {
		return failureOf(c.writer, cannotKeep(err))
	}
	entry, err := q.openEntry(folder, "cache", id)
	if err != nil {
		return failureOf(c.writer, err)
	}
	if entry == nil {
		return c.fill(q, stream)
	}
	defer entry.Close()
	if entry.Stop == "" {
		err = c.fillAndStore(q, p, stream, entry)
	} else {
		err = c.fillFrom(q, stream, entry)
		q.noteUnseen(entry, p)
	}
	c.rememberCode(p)
	c.drawnAtOnce = p.Schedule.DrawnAtOnce(p.CopyOf(stream))
	c.digest = resultDigest(id, p, entry.Run)
	return err
}

func (c *cache) fillFrom(q *request, stream *plan.Node, entry *keep.Entry) error {
	elements, err := q.readElements(entry, cacheFile)
	if elements == nil && err == nil {
		err = entry.Damaged(cacheFile)
	}
	if err != nil {
		return failureOf(c.writer, err)
	}
	q.note("reading the Cache from %s", entry.Path())
	c.writer = c.Writer(c.writer.Label, c.writer.At, elementsNode(stream, elements))
	p, err := q.planFor([]*plan.Node{c.writer})
	if err != nil {
		return err
	}
	return c.run(q, p)
}

func (c *cache) fillAndStore(q *request, p *job.Plan, stream *plan.Node, entry *keep.Entry) error {
	if err := c.run(q, p); err != nil {
		return err
	}
	source := c.Source(c.writer.Label, c.writer.At, stream.Output)
	keeper := following(source, op.Keep)
	keeper.Params = flow.Encode(operator.KeepParams{})
	reading, err := q.session.NewPlan(plan.NewJob([]*plan.Node{awaiting(keeper)}, nil))
	if err != nil {
		return err
	}
	length, err := entry.Append(cacheFile, func(write func([]byte) error) (failure error) {
		_, err := q.run(reading, job.Options{Checkpoints: noRetry{}, OnChunk: func(chunk flow.Chunk) string {
			if failure == nil && chunk.Refusal != "" {
				failure = errors.New(chunk.Refusal)
			} else if failure == nil {
				failure = writeChunk(write, chunk)
			}
			return ""
		}})
		return cmp.Or(err, failure)
	})
	if err == nil {
		err = entry.Commit(keep.Manifest{Stop: flow.StopMax, Files: map[string]int64{cacheFile: length}})
	}
	if err != nil && q.ctx.Err() == nil {
		entry.Tidy()
		q.noteNotKept(filepath.Dir(entry.Path()), err)
	}
	return interruption(q.ctx)
}

// noRetry fails a job that loses a peer, since its chunks have been written.
type noRetry struct{}

func (noRetry) PastEffects() bool               { return false }
func (noRetry) Resume() (*job.Plan, int, error) { return nil, 0, errors.New("a peer was lost") }
