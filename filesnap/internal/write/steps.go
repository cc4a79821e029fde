package write

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"uhoh/filesnap/internal/merge"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// expect checks that name is still as it was saved. With a nil entry, that is not there.
func expect(dir *folder, name string, saved *tree.Entry) error {
	info, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // there is nothing to lose
	} else if err != nil {
		return err
	}
	var same bool
	switch {
	case saved.Is(tree.Folder):
		same = info.IsDir()
	case saved.Is(tree.Database):
		same = info.Mode().IsRegular()
	case saved.Is(tree.Symlink):
		target, err := dir.Readlink(name)
		same = err == nil && target == saved.Text
	case saved != nil:
		same = info.Mode().IsRegular() && info.Size() == saved.Size && info.ModTime().UnixNano() == saved.Time
	}
	if !same {
		return errChanged
	}
	return nil
}

// openUp lets us write in a read-only folder, until finishFolder gives it its mode.
func (w *writer) openUp(dir *folder, name string, c merge.Write) error {
	if err := expect(dir, name, c.Was); err != nil {
		return err
	}
	_ = dir.Chmod(name, c.Was.Mode|ownerAll) // one of another owner may be writable all the same
	return nil
}

func (w *writer) remove(dir *folder, name string, c merge.Write) error {
	if err := expect(dir, name, c.Was); err != nil {
		return err
	}
	switch c.Was.Kind {
	case tree.Folder:
		entries, _ := fs.ReadDir(dir.FS(), name) // removing it reports what is wrong
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), tree.TempPrefix) {
				_ = dir.Remove(name + "/" + e.Name())
			}
		}
	case tree.Database:
		if saved, err := w.Databases.Capture(w.ctx, w.full(c.Path)); err != nil || saved.State.Ref != c.Was.Ref {
			return cmp.Or(err, errChanged)
		}
		names := []string{name}
		for _, suffix := range tree.SQLiteLogs {
			names = append(names, name+suffix)
		}
		return w.Databases.Remove(w.ctx, w.full(c.Path), func() error { return unlink(dir, names...) })
	}
	return unlink(dir, name)
}

func unlink(dir *folder, names ...string) error {
	for _, name := range names {
		if err := dir.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (w *writer) makeFolder(dir *folder, name string, c merge.Write) error {
	if c.Path == "" {
		return dir.Chmod(name, c.Is.Mode|ownerAll)
	}
	if err := dir.Mkdir(name, c.Is.Mode.Perm()|ownerAll); errors.Is(err, fs.ErrExist) {
		return errChanged
	} else if err != nil {
		return err
	}
	return dir.takeOwner(name, ".")
}

func (w *writer) finishFolder(dir *folder, name string, c merge.Write) error {
	if err := expect(dir, name, c.Is); err != nil {
		return err
	}
	if c.Idle() {
		// It may be another owner's, and then these fail without harm.
		if isClosedFolder(c) {
			_ = dir.Chmod(name, c.Is.Mode)
		}
		_ = setTime(dir, name, c.Is)
		return nil
	}
	return cmp.Or(dir.Chmod(name, c.Is.Mode), setTime(dir, name, c.Is))
}

func setTime(dir *folder, name string, e *tree.Entry) error {
	if e.Time == tree.AnyTime {
		return nil
	}
	return dir.setTime(name, e.Time)
}

func (w *writer) file(dir *folder, name string, c merge.Write) (err error) {
	if w.Progress != nil {
		w.Progress(c.Path)
	}
	was := c.Was
	if isRemoval(c) {
		was = nil
	}
	if tree.SameContent(was, c.Is) {
		if err = expect(dir, name, was); err == nil && was.Mode != c.Is.Mode {
			err = dir.Chmod(name, c.Is.Mode)
		}
		if err != nil {
			return err
		}
		return setTime(dir, name, c.Is)
	}
	// The name is the same each time, so a second run clears away what the first one left.
	temp := fmt.Sprintf("%s%016x", tree.TempPrefix, xxh3.HashString(name))
	defer func() {
		if err != nil {
			_ = dir.Remove(temp)
		}
	}()
	owner := "."
	if was != nil {
		owner = name
	}
	if err = w.create(dir, temp, owner, c.Is); errors.Is(err, fs.ErrExist) && dir.Remove(temp) == nil {
		err = w.create(dir, temp, owner, c.Is)
	}
	if err == nil {
		err = setTime(dir, temp, c.Is)
	}
	if err != nil {
		return err
	} else if was == nil {
		return dir.renameNew(temp, name)
	}
	if err := expect(dir, name, was); err != nil {
		return err
	}
	return dir.Rename(temp, name)
}

func (w *writer) create(dir *folder, name, ownedLike string, e *tree.Entry) error {
	if e.Kind == tree.Symlink {
		if err := dir.Symlink(e.Text, name); err != nil {
			return err
		}
		return dir.takeOwner(name, ownedLike)
	}
	content, err := w.Trees.Open(e)
	if err != nil {
		return err
	}
	defer content.Close()
	return dir.createFile(name, ownedLike, e, content)
}

func (w *writer) database(dir *folder, name string, c merge.Write) error {
	was := c.Was
	if isRemoval(c) {
		was = nil
	}
	if err := expect(dir, name, was); err != nil {
		return err
	}
	if !tree.SameContent(was, c.Is) {
		if err := w.Databases.Restore(w.ctx, w.full(c.Path), recovery.State{Ref: c.Is.Ref, Time: time.Unix(0, c.Is.Time).UTC()}); err != nil {
			return err
		}
	}
	if was == nil {
		if err := dir.takeOwner(name, "."); err != nil {
			return err
		}
	} else if was.Mode == c.Is.Mode {
		return nil
	}
	return dir.Chmod(name, c.Is.Mode)
}
