//go:build unix

package write

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var superuser = os.Geteuid() == 0

// takeOwner keeps a recovery that root runs from leaving files that their user cannot edit.
func takeOwner(dir *os.Root, name, like string) error {
	if !superuser {
		return nil
	}
	info, err := dir.Lstat(like)
	if err != nil {
		return nil
	}
	if s, ok := info.Sys().(*syscall.Stat_t); ok && s.Uid+s.Gid != 0 {
		return dir.Lchown(name, int(s.Uid), int(s.Gid))
	}
	return nil
}

func setLinkTime(dir *os.Root, name string, nanos int64) error {
	f, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer f.Close()
	t := unix.NsecToTimespec(nanos)
	return unix.UtimesNanoAt(int(f.Fd()), name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW)
}
