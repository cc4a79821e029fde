// Package datadir has what the ledger and the store agree on about damage to their directory.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

// RestoreHint is the way on from a lost or damaged database.
const RestoreHint = "`uhoh doctor --restore-latest` puts the newest backup of uhoh.db in its place"

// Explain adds RestoreHint to an error with which SQLite reports a damaged file.
func Explain(err error) error {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		if code := cause.Code() & 0xff; code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
			return recovery.WithHint(err, RestoreHint)
		}
	}
	return err
}

// QuarantineFolder is where damaged files go.
func QuarantineFolder(dir string) string { return filepath.Join(dir, "quarantine") }

// Quarantine moves a damaged file aside, never over another, and returns its new path.
func Quarantine(dir, path string) (string, error) {
	folder := QuarantineFolder(dir)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	target := filepath.Join(folder, filepath.Base(path))
	for n := 2; ; n++ {
		if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return "", err
		}
		target = filepath.Join(folder, fmt.Sprintf("%d-%s", n, filepath.Base(path)))
	}
	if err := os.Rename(path, target); err != nil {
		return "", err
	}
	return target, errors.Join(fsutil.SyncDir(folder), fsutil.SyncDir(filepath.Dir(path)))
}

func staleMark(dir string) string { return filepath.Join(dir, "index.stale") }

// MarkIndexStale says that the store's index may not match its packs, until MarkIndexRebuilt.
func MarkIndexStale(dir string) error { return fsutil.WriteFile(staleMark(dir), nil) }

// MarkIndexRebuilt takes back MarkIndexStale.
func MarkIndexRebuilt(dir string) error {
	if err := os.Remove(staleMark(dir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CheckIndexFresh fails while the index is marked as stale.
func CheckIndexFresh(dir string) error {
	if _, err := os.Stat(staleMark(dir)); err != nil {
		return nil
	}
	return recovery.WithHint(errors.New("the index of the packs is out of date"), "`uhoh doctor --fix` rebuilds it")
}
