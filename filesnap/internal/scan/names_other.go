//go:build !linux

package scan

import "os"

func (f file) names() (names []string, err error) {
	err = f.lend(func(dir *os.File) (err error) {
		names, err = dir.Readdirnames(-1)
		return err
	})
	return names, err
}
