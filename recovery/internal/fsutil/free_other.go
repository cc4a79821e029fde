//go:build !linux && !darwin && !freebsd && !windows

package fsutil

import "errors"

// FreeBytes cannot tell the free space on this system.
func FreeBytes(string) (int64, error) { return 0, errors.ErrUnsupported }
