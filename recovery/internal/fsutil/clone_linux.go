package fsutil

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func cloneFile(f *os.File, path string) error {
	clone, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlFileClone(int(clone.Fd()), int(f.Fd())), clone.Close())
}
