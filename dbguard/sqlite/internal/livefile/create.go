package livefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Create makes the missing file, empty, and any folders above it.
func (f File) Create(access Access) error {
	if _, err := os.Lstat(string(f)); err == nil {
		return fmt.Errorf("%s exists again", f)
	}
	if err := makeFolder(filepath.Dir(string(f)), access); err != nil {
		return err
	}
	if err := f.clearLeftovers(); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	access.giveAway(string(f))
	// The owner must be able to write, or the rows could not come back.
	return errors.Join(file.Chmod(cmp.Or(access.Mode, 0o644)|0o600), file.Close())
}

func makeFolder(path string, access Access) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := makeFolder(filepath.Dir(path), access); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil { //nolint:gosec // the file's own mode guards its content
		return err
	}
	access.giveAway(path)
	return nil
}

// giveAway hands a new file to the old one's owner, as far as this user may.
func (a Access) giveAway(path string) {
	if a.Mode != 0 {
		_ = os.Chown(path, a.UID, a.GID)
	}
}

// clearLeftovers parts the new database from the lost one's files, which the
// application may still have open. A log can hold commits that were never
// captured, so it is renamed and not deleted.
func (f File) clearLeftovers() error {
	for _, suffix := range []string{WALSuffix, JournalSuffix, SHMSuffix} {
		path := string(f) + suffix
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
		case suffix == SHMSuffix || info.Size() == 0:
			err = os.Remove(path)
		default:
			err = os.Rename(path, path+".orphaned-"+time.Now().UTC().Format("20060102T150405.000"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
