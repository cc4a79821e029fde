package write

import (
	"os"
	"strings"
)

// folder is an open one. What is done for every file takes the system's shortest way, and the rest goes through Root.
type folder struct {
	*os.Root
	system
	name string
}

// trail holds the folders from the top down to the last one asked for, since the next one is mostly near it.
type trail struct {
	top  *os.Root
	open []*folder
}

func (t *trail) to(path string) (*folder, error) {
	depth := 0
	for name := range strings.SplitSeq(strings.TrimSuffix("./"+path, "/"), "/") {
		if depth == len(t.open) || t.open[depth].name != name {
			t.closeFrom(depth)
			if err := t.enter(name); err != nil {
				return nil, err
			}
		}
		depth++
	}
	return t.open[depth-1], nil
}

func (t *trail) enter(name string) error {
	parent := t.top
	if len(t.open) > 0 {
		parent = t.open[len(t.open)-1].Root
	}
	if info, err := parent.Lstat(name); err != nil {
		return err
	} else if !info.IsDir() {
		return errChanged
	}
	root, err := parent.OpenRoot(name)
	if err == nil {
		t.open = append(t.open, &folder{Root: root, name: name})
	}
	return err
}

func (t *trail) closeFrom(depth int) {
	for _, dir := range t.open[depth:] {
		dir.release()
		_ = dir.Close()
	}
	t.open = t.open[:depth]
}

// renameChecked is for systems that cannot refuse to rename over something.
func (dir *folder) renameChecked(temp, name string) error {
	if err := expect(dir, name, nil); err != nil {
		return err
	}
	return dir.Rename(temp, name)
}
