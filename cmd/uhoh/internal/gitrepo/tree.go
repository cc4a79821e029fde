package gitrepo

import (
	"context"
	"path/filepath"
	"strings"
)

// tree is a snapshot as git stores it.
type tree struct {
	id                 string
	changes            int
	refused, converted []string
}

// entry is a line of the index.
type entry struct{ mode, object, path string }

// buildTree lets git read the files from a work tree of their own, so that
// filters such as LFS and git-crypt apply as they would to `git add`.
func (r repository) buildTree(ctx context.Context, scratch, head string, c choice) (t tree, err error) {
	g, err := r.inScratch(filepath.Join(scratch, "files"))
	if err != nil {
		return t, err
	}
	if err := layOut(ctx, g.dir, c.files); err != nil {
		return t, err
	}
	paths := make([]string, len(c.files))
	for i, f := range c.files {
		paths[i] = f.Path
	}
	if _, err := g.run(ctx, "", "read-tree", head); err != nil {
		return t, err
	}
	if _, err := g.list(ctx, c.deleted, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return t, err
	}
	if _, err := g.list(ctx, paths, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return t, err
	}
	changes, err := g.changesSince(ctx, head)
	if err != nil {
		return t, err
	}
	if t.converted, err = g.keepBytes(ctx, changes); err != nil {
		return t, err
	}
	if t.id, err = g.run(ctx, "", "write-tree"); err != nil {
		return t, err
	}
	// Git passes over a name that it finds unsafe, such as GIT~1, and reports success.
	stored, err := r.modesAt(ctx, t.id)
	for _, path := range paths {
		if stored[path] == "" {
			t.refused = append(t.refused, path)
		}
	}
	t.changes = len(changes)
	return t, err
}

// changesSince lists the entries of the index that differ from a commit. A deleted one has mode 000000.
func (g git) changesSince(ctx context.Context, commit string) ([]entry, error) {
	records, err := g.list(ctx, nil, "diff-index", "--cached", "--no-renames", "-z", commit, "--")
	var changes []entry
	for ; len(records) >= 2; records = records[2:] {
		// :<old mode> <new mode> <old object> <new object> <status>
		fields := strings.Fields(records[0])
		changes = append(changes, entry{fields[1], fields[3], records[1]})
	}
	return changes, err
}

func (g git) setEntries(ctx context.Context, entries []entry) error {
	records := make([]string, len(entries))
	for i, e := range entries {
		records[i] = e.mode + " " + e.object + "\t" + e.path
	}
	_, err := g.list(ctx, records, "update-index", "-z", "--index-info")
	return err
}

func pathsOf(entries []entry) (paths []string) {
	for _, e := range entries {
		paths = append(paths, e.path)
	}
	return paths
}
