//go:build unix

package scan

import (
	"io"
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

// file is an open file or folder. It goes around os.File, which spends more system calls on each than a scan does.
type file int

func open(path string) (file, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(path, openFlags|unix.O_CLOEXEC, 0)
		return err
	})
	return file(fd), err
}

func (f file) Close() error { return unix.Close(int(f)) }

func (f file) stat() (stat, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstat(int(f), &s) })
	return fromSystem(&s), err
}

// statIn describes a name in a folder, without following a link.
func (f file) statIn(name string) (stat, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstatat(int(f), name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	return fromSystem(&s), err
}

func (f file) ReadAt(p []byte, offset int64) (read int, _ error) {
	for read < len(p) {
		switch n, err := unix.Pread(int(f), p[read:], offset+int64(read)); {
		case err == unix.EINTR:
		case err != nil:
			return read, err
		case n == 0:
			return read, io.EOF
		default:
			read += n
		}
	}
	return read, nil
}

// lend gives use the same file as an os.File.
func (f file) lend(use func(*os.File) error) error {
	fd, err := unix.FcntlInt(uintptr(f), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	duplicate := os.NewFile(uintptr(fd), "")
	defer duplicate.Close()
	return use(duplicate)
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
