//go:build unix

package write

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"uhoh/filesnap/internal/tree"
)

var superuser = os.Geteuid() == 0

// system has a folder's descriptor, once it has been needed. With os.Root, a file takes three times as many calls.
type system struct {
	file *os.File
	fd   int
	// self describes the folder, for the sake of its owner.
	self fs.FileInfo
}

func (dir *folder) descriptor() (_ int, err error) {
	if dir.file == nil {
		if dir.file, err = dir.Open("."); err == nil {
			dir.fd = int(dir.file.Fd())
		}
	}
	return dir.fd, err
}

func (dir *folder) release() {
	if dir.file != nil {
		_ = dir.file.Close()
	}
}

// takeOwner keeps a recovery that root runs from leaving files that their user cannot edit.
func (dir *folder) takeOwner(name, like string) error {
	if !superuser {
		return nil
	}
	info := dir.self
	if like != "." || info == nil {
		if info, _ = dir.Lstat(like); info == nil {
			return nil
		} else if like == "." {
			dir.self = info
		}
	}
	if s, ok := info.Sys().(*syscall.Stat_t); ok && s.Uid|s.Gid != 0 {
		return dir.Lchown(name, int(s.Uid), int(s.Gid))
	}
	return nil
}

// setTime does not follow a link.
func (dir *folder) setTime(name string, nanos int64) error {
	fd, err := dir.descriptor()
	if err != nil {
		return err
	}
	t := unix.NsecToTimespec(nanos)
	return retry(func() error { return unix.UtimesNanoAt(fd, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW) })
}

// createFile fails if the name is taken, even by a link.
func (dir *folder) createFile(name, ownedLike string, e *tree.Entry, content io.Reader) error {
	parent, err := dir.descriptor()
	if err != nil {
		return err
	}
	var fd int
	if err := retry(func() (err error) {
		fd, err = unix.Openat(parent, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		return err
	}); err != nil {
		return err
	}
	_, err = io.Copy(descriptor(fd), content)
	// The owner comes first, since changing it clears the set-id bits.
	return cmp.Or(err, dir.takeOwner(name, ownedLike), retry(func() error { return unix.Fchmod(fd, systemMode(e.Mode)) }), unix.Close(fd))
}

func systemMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&special != 0 {
			bits |= unix.S_ISVTX << i
		}
	}
	return bits
}

type descriptor int

func (fd descriptor) Write(p []byte) (written int, _ error) {
	for written < len(p) {
		switch n, err := unix.Write(int(fd), p[written:]); {
		case err == unix.EINTR:
		case err != nil:
			return written, err
		case n == 0:
			return written, io.ErrShortWrite
		default:
			written += n
		}
	}
	return written, nil
}

func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // system calls return bare numbers
			return err
		}
	}
}
