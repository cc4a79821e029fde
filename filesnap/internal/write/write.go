// Package write carries out a plan on disk.
//
// It reaches every folder one name at a time, so it never writes through a link.
// A file gets its name only once it is complete. Just before anything is replaced
// or removed, it is checked to be what was saved.
package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"uhoh/filesnap/internal/merge"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// Folder is where a plan is carried out.
type Folder struct {
	Root      string
	Trees     *tree.Reader
	Databases tree.Databases
	// Progress, if set, is told of each file that is written.
	Progress func(path string)
}

type writer struct {
	Folder
	ctx context.Context
	top *os.Root
	// damage is shared by the goroutines.
	damage *damage
}

// damage collects the files whose stored content cannot be read. They do not keep the others from coming back.
type damage struct {
	mu    sync.Mutex
	paths []string
	cause error
}

func (d *damage) absorb(path string, err error) error {
	if !errors.Is(err, recovery.ErrDamaged) {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.paths, d.cause = append(d.paths, path), err
	return nil
}

func (d *damage) err() error {
	if d.cause == nil {
		return nil
	}
	slices.Sort(d.paths)
	return fmt.Errorf("all is back but %s: %w", tree.Mention(d.paths, 10), d.cause)
}

// Check reports what would keep any write from starting.
func (f Folder) Check() error {
	if info, err := os.Lstat(f.Root); err == nil && !info.IsDir() {
		return recovery.WithHint(fmt.Errorf("%s is not a folder any more; nothing was changed", f.Root),
			"move what is there aside, or use `uhoh fork` to get the snapshot in another folder")
	}
	return nil
}

// Apply does the writes, which have parents before their children.
func (f Folder) Apply(ctx context.Context, writes []merge.Write) (err error) {
	if err := cmp.Or(f.Check(), makeTop(f.Root)); err != nil {
		return err
	}
	w := &writer{Folder: f, ctx: ctx, damage: &damage{}}
	if w.top, err = os.OpenRoot(f.Root); err != nil {
		return err
	}
	defer w.top.Close()
	forwards, reversed := slices.All(writes), slices.Backward(writes)
	for _, phase := range []func() error{
		func() error { return w.each(forwards, isClosedFolder, w.openUp) },
		func() error { return w.each(reversed, isRemoval, w.remove) },
		func() error { return w.each(forwards, isNewFolder, w.makeFolder) },
		func() error { return w.files(writes) },
		func() error {
			return w.each(forwards, func(c merge.Write) bool { return c.Is.Is(tree.Database) }, w.database)
		},
		func() error {
			return w.each(reversed, func(c merge.Write) bool { return c.Is.Is(tree.Folder) }, w.finishFolder)
		},
	} {
		if err := phase(); err != nil {
			return err
		}
	}
	return w.damage.err()
}

// makeTop makes the project's folder, and any that are missing above it.
func makeTop(path string) error {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeTop(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(parent)
	if err != nil {
		return nil // root, who alone can give it away, can open anything
	}
	defer root.Close()
	return (&folder{Root: root}).takeOwner(name, ".")
}

const ownerAll = 0o700

func isClosedFolder(c merge.Write) bool {
	return c.Was.Is(tree.Folder) && c.Was.Mode&ownerAll != ownerAll
}
func isRemoval(c merge.Write) bool   { return c.Was != nil && !tree.SameKind(c.Was, c.Is) }
func isNewFolder(c merge.Write) bool { return c.Is.Is(tree.Folder) && !c.Was.Is(tree.Folder) }

// step does a write on a name in an open folder.
type step func(dir *folder, name string, c merge.Write) error

func (w *writer) each(writes iter.Seq2[int, merge.Write], wanted func(merge.Write) bool, do step) error {
	folders := trail{top: w.top}
	defer folders.closeFrom(0)
	var dir *folder
	var opened string
	for _, c := range writes {
		if !wanted(c) {
			continue
		}
		parent, name := tree.Split(c.Path)
		err := w.ctx.Err()
		if err == nil && (dir == nil || parent != opened) {
			dir, err = folders.to(parent)
			opened = parent
		}
		if err == nil {
			err = w.damage.absorb(c.Path, do(dir, cmp.Or(name, "."), c))
		}
		if err != nil {
			return failed(c.Path, err)
		}
	}
	return nil
}

func failed(path string, err error) error {
	if wrapper, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the system's own wrapper repeats the name
		err = wrapper.Err
	}
	return fmt.Errorf("%s: %w", tree.Printable(cmp.Or(path, ".")), err)
}

var errChanged = errors.New("it changed during the recovery, and was left as it is")

// batch is how many writes a goroutine takes at a time. Neighbours share a folder, and a part of a pack.
const batch = 128

func (w *writer) files(writes []merge.Write) error {
	group, ctx := errgroup.WithContext(w.ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	shared := *w
	shared.ctx = ctx
	for some := range slices.Chunk(writes, batch) {
		group.Go(func() error {
			return shared.each(slices.All(some), func(c merge.Write) bool { return c.Is.Regular() || c.Is.Is(tree.Symlink) }, shared.file)
		})
	}
	return group.Wait()
}

func (w *writer) full(path string) string { return filepath.Join(w.Root, filepath.FromSlash(path)) }
