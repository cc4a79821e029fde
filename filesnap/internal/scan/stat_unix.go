//go:build unix

package scan

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFlags keep a file that has just become a link or a pipe from being followed or waited for.
const openFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

func fromSystem(s *unix.Stat_t) stat {
	mode := fs.FileMode(s.Mode) & fs.ModePerm
	for _, bit := range []struct {
		system uint32
		mode   fs.FileMode
	}{{unix.S_ISUID, fs.ModeSetuid}, {unix.S_ISGID, fs.ModeSetgid}, {unix.S_ISVTX, fs.ModeSticky}} {
		if uint32(s.Mode)&bit.system != 0 { //nolint:unconvert // the type differs between systems
			mode |= bit.mode
		}
	}
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return stat{mode: mode, size: s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano(), inode: s.Ino}
}

// statIn describes a name in an open folder, without following a link.
func statIn(dir *os.File, name string) (stat, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstatat(int(dir.Fd()), name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	return fromSystem(&s), err
}

func statOf(f *os.File) (stat, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstat(int(f.Fd()), &s) })
	return fromSystem(&s), err
}

// open goes around os.OpenFile, which spends five more system calls on each file.
func open(path string) (*os.File, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(path, openFlags|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // system calls return bare numbers
			return err
		}
	}
}

// replaced reports whether a path no longer leads to the kind of thing that it did.
func replaced(err error) bool { return err == unix.ELOOP || err == unix.ENOTDIR } //nolint:errorlint // as above
