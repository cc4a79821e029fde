//go:build unix

package livefile

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The bytes that SQLite locks, in the database and in its -shm file.
const (
	pendingByte  = 0x40000000
	sharedFirst  = pendingByte + 2
	sharedSize   = 510
	walWriteByte = 120
)

func openShared(path string) (*os.File, error) { return os.Open(path) }

func stat(file *os.File) (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &s)
	return stamp{identity: fmt.Sprint(s.Dev, s.Ino), size: s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano()}, err
}

func owner(info fs.FileInfo) (uid, gid int) {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(s.Uid), int(s.Gid)
	}
	return 0, 0
}

// obstacle asks, without taking it, whether another process stands in the way of a lock.
func (f File) obstacle(suffix string, kind int16, start, size int64) (pid int, found bool) {
	file, _ := f.open(suffix)
	if file == nil {
		return 0, false
	}
	defer closeQuietly(file)
	lock := unix.Flock_t{Type: kind, Start: start, Len: size}
	err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
	return int(lock.Pid), err == nil && lock.Type != unix.F_UNLCK
}

func (f File) lockedExclusively() bool {
	_, found := f.obstacle("", unix.F_RDLCK, sharedFirst, sharedSize)
	return found
}

// Blocker names a process that keeps writers out, or returns "".
func (f File) Blocker() string {
	gate := f.gate()
	if !gate.TryRLock() {
		return ""
	}
	defer gate.RUnlock()
	pid, found := f.obstacle(SHMSuffix, unix.F_WRLCK, walWriteByte, 1)
	if !found {
		pid, found = f.obstacle("", unix.F_RDLCK, pendingByte, 2+sharedSize)
	}
	if !found { // no writer, so a reader
		pid, found = f.obstacle("", unix.F_WRLCK, sharedFirst, sharedSize)
	}
	if !found || pid <= 0 {
		return ""
	}
	if name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); err == nil {
		return fmt.Sprintf("process %d (%s)", pid, strings.TrimSpace(string(name)))
	}
	return fmt.Sprintf("process %d", pid)
}
