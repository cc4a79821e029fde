package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
)

// ignoredPart is a file or folder that git ignores. It is kept whole or not at
// all, so that nobody has to guess which half of their uploads is safe.
type ignoredPart struct {
	node         *node
	path         string
	outside      scope
	files, bytes atomic.Int64
}

func (w *walker) noteIgnored(n *node, path string, outside scope) *ignoredPart {
	part := &ignoredPart{node: n, path: path, outside: outside}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ignored = append(w.ignored, part)
	return part
}

// count charges a file to the part, if there is one. A file too large to copy costs nothing.
func (p *ignoredPart) count(size, largest int64) {
	if p != nil && size <= largest {
		p.files.Add(1)
		p.bytes.Add(size)
	}
}

// exceeds reports whether the part is too large on its own, so that its walk can stop.
func (p *ignoredPart) exceeds(bytes int64) bool {
	return p != nil && (p.bytes.Load() > bytes || p.files.Load() > ignoredFiles)
}

func (p *ignoredPart) holdsSecrets() bool {
	return p.node.stat.mode.IsRegular() && strings.HasPrefix(p.node.name, ".env")
}

// spendBudget keeps the .env files, then the other parts from the smallest up, while they fit.
func (w *walker) spendBudget() {
	rank := func(p *ignoredPart) int64 {
		if p.holdsSecrets() {
			return -1
		}
		return p.bytes.Load()
	}
	slices.SortFunc(w.ignored, func(a, b *ignoredPart) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.path, b.path)) })
	bytes, files := w.IgnoredBytes, int64(ignoredFiles)
	for _, p := range w.ignored {
		switch n := p.node; {
		case n.gone || n.unkept != "":
		case p.bytes.Load() <= bytes && p.files.Load() <= files:
			bytes, files = bytes-p.bytes.Load(), files-p.files.Load()
		case n.stat.mode.IsRegular() && isDatabaseAt(w.full(p.path)):
		case n.stat.mode.IsDir() && p.outside.own.IncludesBelow(p.path):
			p.outside.unkept = overBudget
			w.enter(n, p.path, p.outside)
		default:
			n.unkept, n.children = overBudget, nil
		}
	}
}
