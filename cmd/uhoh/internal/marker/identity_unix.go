//go:build unix

package marker

import (
	"time"

	"golang.org/x/sys/unix"
)

// identity returns a file's inode, which a rename keeps and a copy does not, and
// when it was last written or copied. Without them it returns zeros.
func identity(path string) (inode uint64, changed time.Time) {
	var s unix.Stat_t
	if unix.Lstat(path, &s) != nil {
		return 0, time.Time{}
	}
	return s.Ino, time.Unix(s.Ctim.Unix())
}
