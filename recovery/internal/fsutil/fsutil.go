// Package fsutil has the durable writes and the locks of the data directory.
package fsutil

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// WriteFile replaces path with data, private to the user. After a crash the
// file holds either the old content or the new.
func WriteFile(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes a folder's entries durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	d, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Patience is how long a lock is waited for. A baseline of a large database holds one for minutes.
const Patience = 15 * time.Minute

// Lock takes the lock file at path, shared or exclusive. The operating system
// releases it if the process dies.
func Lock(ctx context.Context, path string, shared bool) (unlock func(), err error) {
	lock := flock.New(path, flock.SetPermissions(0o600))
	try := lock.TryLockContext
	if shared {
		try = lock.TryRLockContext
	}
	waiting, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if _, err := try(waiting, 10*time.Millisecond); err != nil {
		if ctx.Err() == nil && waiting.Err() != nil {
			err = fmt.Errorf("another uhoh process has held %s for %s", path, Patience)
		}
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
