//go:build linux || darwin || freebsd

package fsutil

import "golang.org/x/sys/unix"

// FreeBytes returns the space that an ordinary user can still fill on the disk of path.
func FreeBytes(path string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	return max(0, product(stat.Bavail, stat.Bsize)), err
}

// product takes fields whose types differ from one system to the next.
func product[A, B int32 | uint32 | int64 | uint64](a A, b B) int64 { return int64(a) * int64(b) }
