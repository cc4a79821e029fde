package gitdir

import (
	"bytes"
	"strings"

	"uhoh/filesnap/internal/tree"
)

// Lost reports whether then is a repository that is missing from now, or has another in its place.
func Lost(r *tree.Reader, then, now *tree.Entry) (bool, error) {
	if was, err := present(r, then); !was || err != nil {
		return false, err
	}
	if is, err := present(r, now); !is || err != nil {
		return true, err
	}
	return replaced(r, then, now)
}

// present reports whether dir has what git needs to take it for a repository,
// apart from objects, which can always be added.
func present(r *tree.Reader, dir *tree.Entry) (bool, error) {
	listing, err := r.List(dir)
	return tree.Named(listing, "HEAD") != nil && tree.Named(listing, "refs") != nil, err
}

// replaced reports whether now is another repository than then, as after
// `rm -rf .git && git init` or a fresh clone. Git gives a repository no id, but
// it writes some files once, when it makes one, and starts the log of HEAD.
func replaced(r *tree.Reader, then, now *tree.Entry) (bool, error) {
	if tree.SameContent(then, now) {
		return false, nil
	}
	dated := false
	for _, path := range []string{"description", "info/exclude", "hooks/update.sample"} {
		a, b, err := r.FindBoth(then, now, path)
		if err != nil || a != nil && b != nil && a.Time == b.Time {
			return false, err
		}
		dated = dated || a != nil && b != nil
	}
	a, b, err := r.FindBoth(then, now, "logs/HEAD")
	if err != nil {
		return false, err
	}
	if !a.Is(tree.File) || !b.Is(tree.File) {
		return dated || a != nil && b == nil, nil
	}
	first, err := firstLine(r, a)
	if err != nil {
		return false, err
	}
	second, err := firstLine(r, b)
	if err != nil || first == second || dated {
		return first != second, err
	}
	// Without templates only the log can tell, and that may just have expired. A new one starts from no commit.
	return strings.HasPrefix(second, "0000000000"), nil
}

func firstLine(r *tree.Reader, e *tree.Entry) (string, error) {
	content, err := r.ReadAll(e)
	line, _, _ := bytes.Cut(content, []byte("\n"))
	return string(line), err
}
