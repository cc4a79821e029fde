package ledger

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"uhoh/recovery/internal/fsutil"
)

// drafts is a folder for copies of the database that are being made or examined.
// Whoever has it is also the only one who changes the backups.
type drafts struct {
	dir    string
	unlock func()
}

func (l *Ledger) openDrafts(ctx context.Context) (*drafts, error) {
	unlock, err := l.lockBackups(ctx)
	if err != nil {
		return nil, err
	}
	d := &drafts{filepath.Join(l.dir, backupsDir, "partial"), unlock}
	if err := errors.Join(os.RemoveAll(d.dir), os.MkdirAll(d.dir, 0o700)); err != nil {
		unlock()
		return nil, err
	}
	return d, nil
}

func (d *drafts) close() {
	_ = os.RemoveAll(d.dir)
	d.unlock()
}

// empty returns the path of a new file, private to the user.
func (d *drafts) empty() (string, error) {
	f, err := os.CreateTemp(d.dir, "")
	if err != nil {
		return "", err
	}
	return f.Name(), f.Close()
}

// copyOf copies a database that nobody is using, with its log if it has one.
func (d *drafts) copyOf(database string) (string, error) {
	path, err := d.empty()
	if err == nil {
		err = copyFile(database, path)
	}
	if err != nil {
		return "", err
	}
	if err := copyFile(database+"-wal", path+"-wal"); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	return path, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// withDraft opens a draft as a ledger, for the time of work.
func (l *Ledger) withDraft(path string, work func(draft *Ledger) error) error {
	draft := &Ledger{dir: l.dir, key: l.key}
	if err := draft.connect(path, "_pragma=synchronous(off)"); err != nil {
		return err
	}
	return errors.Join(work(draft), draft.db.Close())
}

// publish makes a draft durable as target.
func publish(draft, target string) error {
	f, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, target); err != nil {
		return err
	}
	return fsutil.SyncDir(filepath.Dir(target))
}
