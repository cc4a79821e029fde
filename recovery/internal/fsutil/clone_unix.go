//go:build linux || darwin

package fsutil

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Cloner makes files that share another's blocks, all on one file system.
type Cloner struct {
	// refused holds the devices from which cloning has proved impossible.
	refused sync.Map
}

// Clone makes path, private to the user, with f's content. Where the file
// system cannot, the error is [errors.ErrUnsupported].
func (c *Cloner) Clone(f *os.File, path string) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return err
	}
	if _, refused := c.refused.Load(stat.Dev); refused || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return errors.ErrUnsupported
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err := cloneFile(f, path)
	if err != nil {
		_ = os.Remove(path)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, unix.EXDEV), errors.Is(err, unix.ENOTTY):
		c.refused.Store(stat.Dev, true)
		return errors.ErrUnsupported
	case errors.Is(err, unix.EINVAL): // only this file, such as one that btrfs keeps without checksums
		return errors.ErrUnsupported
	}
	return err
}
