package scan

import (
	"sync"

	"golang.org/x/sys/unix"
)

var listingBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (f file) names() (names []string, err error) {
	buffer := listingBuffers.Get().(*[32 << 10]byte)
	defer listingBuffers.Put(buffer)
	for {
		var n int
		if err := retry(func() (err error) {
			n, err = unix.ReadDirent(int(f), buffer[:])
			return err
		}); err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}
