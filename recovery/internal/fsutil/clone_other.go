//go:build !linux && !darwin

package fsutil

import (
	"errors"
	"os"
)

// Cloner would make files that share another's blocks.
type Cloner struct{}

// Clone is not supported on this system.
func (*Cloner) Clone(*os.File, string) error { return errors.ErrUnsupported }
