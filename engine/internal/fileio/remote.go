package fileio

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

func findRemote(ctx context.Context, address string) ([]files.File, error) {
	objects, err := bucket.Find(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", bucket.Shown(address), err)
	}
	found := make([]files.File, len(objects))
	for i, o := range objects {
		// The digest tells apart queries, which Name leaves out. It is the same in every session, as Keep needs.
		digest := sha256.Sum256([]byte(bucket.WithoutPassword(address) + "\n" + o.Version))
		found[i] = files.File{
			Name: o.Name, Path: fmt.Sprintf("%s#%x", o.Name, digest[:16]),
			Size: o.Size, Remote: o, Partition: partitionOf(o.Name),
		}
	}
	return found, nil
}

// An upload is the transaction for a path in a bucket. It writes the files to a temporary folder first.
type upload struct {
	files.Request

	mu      sync.Mutex
	local   *transaction // nil before the first part
	staged  []*bucket.Upload
	earlier []string // the further parts of an earlier run
}

func (u *upload) Part(replica int) (io.Writer, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.local == nil {
		folder, err := os.MkdirTemp(os.Getenv(tempdir.Variable), "renoir-upload-")
		if err != nil {
			return nil, files.Cannot("write", u.Pattern, err)
		}
		request := u.Request
		request.Pattern = filepath.Join(folder, path.Base(u.Pattern))
		u.local = newTransaction(request)
	}
	return u.local.Part(replica)
}

func (u *upload) Finish(ctx context.Context) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if err := u.local.Finish(ctx); err != nil {
		return err
	}
	count := len(u.local.parts)
	if err := errors.Join(u.local.Commit(), u.findEarlier(ctx, count)); err != nil {
		return err
	}
	for replica := range count {
		if err := u.stage(ctx, replica); err != nil {
			return files.Cannot("write", u.FileName(replica), err)
		}
	}
	return nil
}

func (u *upload) stage(ctx context.Context, replica int) error {
	file, err := os.Open(u.local.FileName(replica))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	staged, err := bucket.Stage(ctx, u.FileName(replica), io.NewSectionReader(file, 0, info.Size()))
	if err == nil {
		u.staged = append(u.staged, staged)
	}
	return err
}

func (u *upload) findEarlier(ctx context.Context, count int) error {
	for replica := count; u.InParts(); replica++ {
		name := u.FileName(replica)
		exists, own, err := bucket.Look(ctx, name)
		switch {
		case err != nil:
			return files.Cannot("look for the earlier part", name, err)
		case !exists:
			return nil
		case !own:
			return errForeignPart(u.Pattern, name)
		}
		u.earlier = append(u.earlier, name)
	}
	return nil
}

// Commit cannot be interrupted, since that would leave some objects new and some old.
func (u *upload) Commit() error {
	defer u.Abort()
	for replica, staged := range u.staged {
		if err := staged.Commit(context.Background()); err != nil {
			return files.Cannot("write", u.FileName(replica), err)
		}
	}
	for _, name := range u.earlier {
		if err := bucket.Remove(context.Background(), name); err != nil {
			return files.Cannot("remove the earlier part", name, err)
		}
	}
	return nil
}

func (u *upload) Abort() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, staged := range u.staged {
		staged.Discard()
	}
	if u.local != nil {
		u.local.Abort()
		os.RemoveAll(filepath.Dir(u.local.Pattern))
	}
}
