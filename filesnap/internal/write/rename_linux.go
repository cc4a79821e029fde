package write

import (
	"errors"

	"golang.org/x/sys/unix"
)

// renameNew gives temp a name that nothing has.
func (dir *folder) renameNew(temp, name string) error {
	fd, err := dir.descriptor()
	if err == nil {
		err = unix.Renameat2(fd, temp, fd, name, unix.RENAME_NOREPLACE)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.EEXIST):
		return errChanged
	}
	return dir.renameChecked(temp, name) // not every file system takes the flag
}
