//go:build !linux

package write

// renameNew gives temp a name that nothing has.
func (dir *folder) renameNew(temp, name string) error { return dir.renameChecked(temp, name) }
