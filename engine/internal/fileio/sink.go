package fileio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/replace"
)

// A Sink is a connector.Sink for one file, or for one from each replica. Its format is a files.Writable.
type Sink struct{ files.Request }

// Plan implements connector.Sink. Its Output is a files.Output, and
// its errors complete a sentence that starts with the writer's name.
func (s Sink) Plan(row reflect.Type) (connector.Writing, error) {
	if s.Pattern == "" {
		return connector.Writing{}, errors.New("takes a path; this is empty")
	}
	if err := s.checkPath(); err != nil {
		return connector.Writing{}, fmt.Errorf("cannot write %s: %w", bucket.Shown(s.Pattern), err)
	}
	inOnePart, err := s.Format.(files.Writable).CheckOutput(s.Request, row)
	s.Pattern = files.ExpandHome(s.Pattern)
	info, statErr := os.Stat(s.Pattern)
	isDevice := statErr == nil && info.Mode()&os.ModeDevice != 0
	local := newTransaction(s.Request)
	local.isDevice = isDevice
	var transaction connector.Transaction = local
	if bucket.IsS3(s.Pattern) {
		transaction = &upload{Request: s.Request}
	}
	return connector.Writing{
		Output:       files.Output{Request: s.Request},
		Transaction:  transaction,
		OneReplica:   isDevice || inOnePart && !s.InParts(),
		InSession:    writesItself(row),
		Irreversible: isDevice,
	}, err
}

func (s Sink) checkPath() error {
	switch path := s.Pattern; {
	case bucket.IsAddress(path) && !bucket.IsS3(path):
		return errors.New("of addresses, only those with s3:// can be written")
	case bucket.Shown(path) != path:
		return bucket.ErrCredentialsInAddress
	case bucket.IsS3(path) && (strings.HasSuffix(path, "/") || strings.Count(path, "/") < 3):
		return errors.New("it names no object, as s3://bucket/out.csv does")
	case strings.Count(path, "*") > 1 || strings.Contains(path, "*") && !s.InParts():
		return errors.New("a path may have one *, in the file's own name")
	}
	for _, p := range packings() {
		if p.isNamedIn(s.Pattern) && !s.IsGzip() {
			return fmt.Errorf("it does not compress with %v; for text, end the path in .gz", p.Compression)
		}
	}
	return nil
}

// A transaction keeps each replica's part under a temporary name beside the target.
type transaction struct {
	files.Request
	isDevice bool

	mu         sync.Mutex
	parts      map[int]*replace.Staged // by replica; after Finish, those that become files
	newFolders []string                // made for the parts, the outermost first
	earlier    []string                // the parts of an earlier run that this one has no successors for
}

func newTransaction(request files.Request) *transaction {
	return &transaction{Request: request, parts: map[int]*replace.Staged{}}
}

func (t *transaction) Part(replica int) (io.Writer, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if earlier := t.parts[replica]; earlier != nil {
		earlier.Discard()
	}
	name := t.FileName(replica)
	if info, err := os.Stat(name); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		return nil, files.Cannot("write", name, errors.New("it is a pipe or a socket; print the rows with ForEach"))
	}
	if err := t.makeFolder(filepath.Dir(name)); err != nil {
		return nil, files.Cannot("write", name, err)
	}
	staged, err := replace.Stage(name)
	if err != nil {
		return nil, files.Cannot("write", name, err)
	}
	t.parts[replica] = staged
	return namedFile{name, staged.File}, nil
}

func (t *transaction) makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, os.ErrNotExist) || filepath.Dir(folder) == folder {
		return nil // any fault shows when the file is made
	}
	if err := t.makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	err := os.Mkdir(folder, 0o777)
	if err == nil {
		t.newFolders = append(t.newFolders, folder)
	} else if errors.Is(err, os.ErrExist) { // another sink of the job has just made it
		return nil
	}
	return err
}

// A namedFile has errors with the name that the user knows.
type namedFile struct {
	name string
	file *os.File
}

func (f namedFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if err != nil {
		err = files.Cannot("write", f.name, err)
	}
	return n, err
}

func (t *transaction) Finish(context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.assemble(); err != nil {
		return files.Cannot("write", t.Pattern, err)
	}
	if t.InParts() {
		var err error
		t.earlier, err = t.findEarlier()
		if err != nil {
			return err
		}
	}
	for replica, part := range t.parts {
		if err := part.Finish(); err != nil {
			return files.Cannot("write", t.FileName(replica), err)
		}
	}
	return nil
}

// assemble makes the parts agree. If they are for one file, it leaves only the first, with the others added to it.
func (t *transaction) assemble() error {
	all := make([]*os.File, len(t.parts))
	for replica, part := range t.parts {
		all[replica] = part.File
	}
	if reconciler, ok := t.Format.(files.Reconciler); ok && !t.isDevice {
		if err := reconciler.Reconcile(all); err != nil {
			return err
		}
	}
	if t.InParts() || len(all) == 1 {
		return nil
	}
	for _, file := range all {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	err := t.Format.(files.Writable).Join(all[0], all[1:])
	for replica := 1; replica < len(all); replica++ {
		t.parts[replica].Discard()
		delete(t.parts, replica)
	}
	return err
}

// Commit also removes the further parts of an earlier run.
func (t *transaction) Commit() error {
	defer t.Abort()
	t.mu.Lock()
	defer t.mu.Unlock()
	for replica, part := range t.parts {
		if err := part.Commit(); err != nil {
			return files.Cannot("write", t.FileName(replica), err)
		}
		if t.InParts() {
			sign(t.FileName(replica), replica)
		}
	}
	t.newFolders = nil
	for _, name := range t.earlier {
		if err := os.Remove(name); err != nil {
			return files.Cannot("remove the earlier part", name, err)
		}
	}
	return nil
}

func (t *transaction) Abort() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, part := range t.parts {
		part.Discard()
	}
	for _, folder := range slices.Backward(t.newFolders) {
		os.Remove(folder)
	}
}
