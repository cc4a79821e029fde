package scan

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/ignore"
	"uhoh/filesnap/internal/tree"
)

// node is a name that the walk has met.
type node struct {
	name string
	stat stat
	// unkept says why it is not kept, if it is not.
	unkept string
	// gone says that it vanished while it was looked at.
	gone     bool
	children []node
	// logs describes the SQLite logs beside it.
	logs []stat
	// looks is a digest of all that the walk knows of it.
	looks uint64
}

// scope is the rules that hold in a folder.
type scope struct {
	git, own *ignore.Rules
	zone     gitdir.Zone
	// ignored is the topmost thing around here that git ignores, if any.
	ignored *ignoredPart
	// wanted says that a pattern of the user's own has asked for the folder.
	wanted bool
	// unkept is set in a folder that is only entered for what such a pattern asks for.
	unkept string
}

// walker lists a folder and decides what is kept. It reads no file's content.
type walker struct {
	Config
	ctx     context.Context
	spare   chan struct{} // holds a token for each goroutine at work
	running sync.WaitGroup
	failure atomic.Pointer[error]

	mu      sync.Mutex
	ignored []*ignoredPart
}

func (c Config) full(path string) string {
	return c.Root + string(filepath.Separator) + filepath.FromSlash(path)
}

// walk returns nil if there is no folder.
func walk(ctx context.Context, c Config) (*node, error) {
	if info, err := os.Lstat(c.Root); vanished(errors.Unwrap(err)) || err == nil && !info.IsDir() {
		return nil, nil
	}
	w := &walker{Config: c, ctx: ctx, spare: make(chan struct{}, workers())}
	root := &node{}
	w.enter(root, "", scope{git: ignore.Git(c.Root)})
	w.running.Wait()
	w.spendBudget()
	w.running.Wait()
	if err := w.failure.Load(); err != nil {
		return nil, *err
	}
	if root.gone {
		return nil, ctx.Err()
	}
	root.digest(c.seed(), nil)
	return root, ctx.Err()
}

func vanished(err error) bool { return errors.Is(err, fs.ErrNotExist) || replaced(err) }

// fail notes what an error means for n. Only a lack of permission or a name that
// is too long is about n alone; after any other error the picture cannot be trusted.
func (w *walker) fail(n *node, path string, err error) {
	if n.gone = vanished(err); n.gone {
		return
	}
	if n.unkept = unreadable(err); n.unkept == "" || path == "" {
		w.failure.CompareAndSwap(nil, new(cannotRead(w.full(path), err)))
	}
}

func (w *walker) list(n *node, path string) (names []string, err error) {
	dir, err := open(filepath.Clean(w.full(path)))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if n.stat, err = dir.stat(); err != nil {
		return nil, err
	}
	if !n.stat.mode.IsDir() {
		return nil, fs.ErrNotExist
	}
	if names, err = dir.names(); err != nil {
		return nil, err
	}
	slices.Sort(names)
	n.children = make([]node, len(names))
	for i, name := range names {
		child := &n.children[i]
		child.name = name
		if child.stat, err = dir.statIn(name); err != nil {
			w.fail(child, tree.Join(path, name), err)
		}
	}
	return names, nil
}

func (w *walker) enter(n *node, path string, s scope) {
	if w.ctx.Err() != nil || s.ignored.exceeds(w.IgnoredBytes) {
		return
	}
	names, err := w.list(n, path)
	if err != nil {
		w.fail(n, path, err)
		return
	}
	if reason := leftOutByContent(names, s.ignored != nil); reason != "" && path != "" && !s.wanted && s.unkept == "" {
		if s.unkept = reason; !s.own.IncludesBelow(path) {
			n.unkept, n.children = reason, nil
			return
		}
	}
	if s.zone == gitdir.Work {
		s = w.readRules(n, path, s)
	}
	w.foldLogs(n, path)
	var objects *node
	for i := range n.children {
		child := &n.children[i]
		childPath := tree.Join(path, child.name)
		switch {
		case child.gone || child.unkept != "":
		case w.isOwn(child, childPath, s.zone):
			child.gone = true
		case s.zone == gitdir.Repo && child.name == "objects":
			objects = child
		default:
			w.judge(child, childPath, s)
		}
	}
	// Git writes an object before the ref that needs it, so they are listed the other way round.
	if objects != nil {
		w.judge(objects, tree.Join(path, objects.name), s)
	}
}

// isOwn reports whether a file belongs to a running program, and not to the project.
func (w *walker) isOwn(n *node, path string, zone gitdir.Zone) bool {
	if zone != gitdir.Work && gitdir.Transient(n.name) && (zone == gitdir.Objects || !strings.HasPrefix(n.name, "tmp_")) {
		return true
	}
	return !n.stat.mode.IsDir() && (strings.HasPrefix(n.name, tree.TempPrefix) || slices.Contains(w.Omit, path))
}

func (n *node) child(name string) *node {
	i, found := slices.BinarySearchFunc(n.children, name, func(c node, name string) int { return strings.Compare(c.name, name) })
	if !found || n.children[i].gone {
		return nil
	}
	return &n.children[i]
}

// largestRules keeps a stray huge file of that name from being read at every scan.
const largestRules = 4 << 20

func (w *walker) readRules(n *node, path string, s scope) scope {
	read := func(name string) []byte {
		if c := n.child(name); c == nil || !c.stat.mode.IsRegular() || c.stat.size > largestRules {
			return nil
		}
		content, _ := os.ReadFile(w.full(tree.Join(path, name))) // like git, go on without rules that cannot be read
		return content
	}
	if path != "" && n.child(tree.GitFolder) != nil {
		s.git = s.git.Repository(w.Root, path)
	}
	if content := read(gitIgnoreFile); content != nil {
		s.git = s.git.With(path, content)
	}
	if content := read(OwnIgnoreFile); content != nil {
		s.own = s.own.With(path, ignore.Decode(content))
	}
	return s
}

// foldLogs makes a SQLite file's logs a part of it.
func (w *walker) foldLogs(n *node, path string) {
	for i := range n.children {
		log := &n.children[i]
		name := databaseOf(log.name)
		if name == "" || !log.stat.mode.IsRegular() {
			continue
		}
		if database := n.child(name); database != nil && database.stat.mode.IsRegular() && isDatabaseAt(w.full(tree.Join(path, name))) {
			log.gone, database.logs = true, append(database.logs, log.stat)
		}
	}
}

// judge applies the rules to n, and enters it if it is a folder that is kept.
func (w *walker) judge(n *node, path string, s scope) {
	isDir := n.stat.mode.IsDir()
	if isDir {
		s.zone = s.zone.Enter(path)
	}
	switch own := s.own.Match(path, isDir); {
	case own == ignore.Included:
		s.wanted, s.ignored, s.unkept = true, nil, ""
	case own == ignore.Ignored && (s.zone == gitdir.Work || n.name == tree.GitFolder):
		s.unkept = Excluded
	case s.unkept != "" || s.zone != gitdir.Work:
	case isDir && toolFolders[n.name]:
		s.unkept = Rebuildable
	case s.wanted || s.ignored != nil:
	case s.git.Match(path, isDir) != ignore.Ignored:
	case isDir && outputFolders[n.name]:
		s.unkept = Rebuildable
	default:
		s.ignored = w.noteIgnored(n, path, s)
	}
	switch {
	case s.unkept != "" && (!isDir || !s.own.IncludesBelow(path)):
		n.unkept = s.unkept
	case isDir:
		w.descend(n, path, s)
	case n.stat.mode.IsRegular() || n.stat.mode&fs.ModeSymlink != 0:
		s.ignored.count(n.stat.size, w.largest())
	default:
		n.unkept = special
	}
}

func (w *walker) descend(n *node, path string, s scope) {
	if s.zone == gitdir.Repo { // the order matters there
		w.enter(n, path, s)
		return
	}
	select {
	case w.spare <- struct{}{}:
		w.running.Go(func() {
			w.enter(n, path, s)
			<-w.spare
		})
	default:
		w.enter(n, path, s)
	}
}

// digest fills in looks, from the bottom up. It leaves out a folder's own times,
// which any passing temporary file changes, and all about what is not kept.
func (n *node) digest(seed uint64, scratch []byte) []byte {
	for i := range n.children {
		scratch = n.children[i].digest(seed, scratch)
	}
	b := append(append(append(scratch[:0], n.name...), 0), n.unkept...)
	switch {
	case n.unkept != "":
	case n.stat.mode.IsDir():
		b = binary.LittleEndian.AppendUint32(b, uint32(n.stat.mode))
		for i := range n.children {
			if child := &n.children[i]; !child.gone {
				b = binary.LittleEndian.AppendUint64(b, child.looks)
			}
		}
	default:
		b = n.stat.appendTo(b)
		for _, log := range n.logs {
			b = log.appendTo(b)
		}
	}
	n.looks = xxh3.HashSeed(b, seed)
	return b
}

// folders appends the paths of n and the folders below it that are kept.
func (n *node) folders(path string, all []string) []string {
	if n == nil || n.gone || n.unkept != "" || !n.stat.mode.IsDir() {
		return all
	}
	all = append(all, path)
	for i := range n.children {
		if child := &n.children[i]; child.stat.mode.IsDir() {
			all = child.folders(tree.Join(path, child.name), all)
		}
	}
	return all
}
