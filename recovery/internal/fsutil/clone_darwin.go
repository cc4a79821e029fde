package fsutil

import (
	"os"

	"golang.org/x/sys/unix"
)

func cloneFile(f *os.File, path string) error {
	if err := unix.Fclonefileat(int(f.Fd()), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	// The clone inherits the mode and the flags, and a locked one could not be renamed.
	_ = unix.Chflags(path, 0)
	return os.Chmod(path, 0o600)
}
