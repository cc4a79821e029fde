package gitrepo

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ignored returns the candidates that today's rules ignore, or the snapshot's.
//
// Each set of rules is laid out in an otherwise empty work tree: in the real
// one, git refuses to judge a path whose folder has since become a symlink.
func (r repository) ignored(ctx context.Context, scratch string, candidates, snapshot []File) (map[string]bool, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	var questions []string
	dirs := map[string]bool{"": true}
	for _, f := range candidates {
		questions = append(questions, "./"+f.Path) // a leading colon would be pathspec magic
		for _, dir := range parentsOf(f.Path) {
			dirs[dir] = true
		}
	}
	var today []File
	for dir := range dirs {
		if f, ok := r.ignoreFileIn(dir); ok {
			today = append(today, f)
		}
	}
	then := slices.DeleteFunc(slices.Clone(today), func(f File) bool { return strings.HasPrefix(f.Path, r.prefix) })
	for _, f := range snapshot {
		if dir, name := path.Split(f.Path); name == ".gitignore" && f.Mode.IsRegular() && dirs[strings.TrimSuffix(dir, "/")] {
			then = append(then, f)
		}
	}
	excludesFile, err := r.run(ctx, "", "config", "--path", "core.excludesFile")
	if err != nil && !isNo(err) {
		return nil, err
	}
	ignored := map[string]bool{}
	for name, rules := range map[string][]File{"today": today, "then": then} {
		g, err := r.inScratch(filepath.Join(scratch, name))
		if err != nil {
			return nil, err
		}
		if excludesFile != "" {
			g = g.withSettings("core.excludesFile=" + r.against(excludesFile))
		}
		if err := layOut(ctx, g.dir, rules); err != nil {
			return nil, err
		}
		answers, err := g.list(ctx, questions, "check-ignore", "--no-index", "-z", "--stdin")
		if err != nil && !isNo(err) {
			return nil, err
		}
		for _, answer := range answers {
			ignored[strings.TrimPrefix(answer, "./")] = true
		}
	}
	return ignored, nil
}

func (r repository) ignoreFileIn(dir string) (File, bool) {
	name := path.Join(dir, ".gitignore")
	info, err := os.Lstat(r.against(name))
	if err != nil || !info.Mode().IsRegular() {
		return File{}, false
	}
	return File{Path: name, Size: info.Size(), Open: func() (io.ReadCloser, error) { return os.Open(r.against(name)) }}, true
}
