package gitdir

import (
	"maps"
	"slices"
	"strings"

	"uhoh/filesnap/internal/tree"
)

// Refs maps the names of HEAD and of the refs that are the user's own to what they hold.
type Refs map[string]string

// Head is the name of the ref that says what is checked out.
const Head = "HEAD"

// reftable stands for all refs where git keeps them in a format that is not read here.
const reftable = "reftable"

const (
	stashRef = "refs/stash"
	// stashEntry, and the start of its id, is the name that each entry of the stash has in the place of that ref.
	stashEntry = stashRef + " "
)

// ReadRefs reads them from a repository's folder, which may be nil.
func ReadRefs(r *tree.Reader, dir *tree.Entry) (Refs, error) {
	refs := Refs{}
	listing, err := r.List(dir)
	if packed := tree.Named(listing, "packed-refs"); packed.Is(tree.File) {
		var content []byte
		content, err = r.ReadAll(packed)
		for line := range strings.Lines(string(content)) {
			if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); own(name) {
				refs[name] = id
			}
		}
	}
	if e := tree.Named(listing, reftable); e != nil {
		refs[reftable] = e.Ref.String()
	}
	for _, top := range []string{Head, "refs"} {
		walkErr := r.Walk(top, tree.Named(listing, top), func(name string, e *tree.Entry) bool {
			if err == nil && e.Is(tree.File) && (name == Head || own(name)) {
				var line string
				line, err = firstLine(r, e)
				refs[name] = strings.TrimSpace(line)
			}
			return name != "refs/remotes"
		})
		if walkErr != nil {
			return nil, walkErr
		}
	}
	if err == nil && refs[stashRef] != "" {
		err = refs.listStashes(r, dir)
	}
	return refs, err
}

// listStashes reads the stash's log, since its ref holds only the newest entry.
func (refs Refs) listStashes(r *tree.Reader, dir *tree.Entry) error {
	add := func(id string) { refs[stashEntry+id[:min(len(id), 7)]] = id }
	add(refs[stashRef])
	delete(refs, stashRef)
	log, err := r.Find(dir, "logs/"+stashRef)
	if err != nil || !log.Is(tree.File) {
		return err
	}
	content, err := r.ReadAll(log)
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			add(fields[1])
		}
	}
	return err
}

// IsStash reports whether name is that of an entry of the stash.
func IsStash(name string) bool { return strings.HasPrefix(name, stashEntry) }

// Deleted lists in order the branches, tags and stashes of before that are not in after, under their own name or another.
func Deleted(before, after Refs) []string {
	held := map[string]bool{}
	for _, id := range after {
		held[id] = true
	}
	return slices.DeleteFunc(Differing(before, after), func(name string) bool {
		work := strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") || IsStash(name)
		return !work || after[name] != "" || held[before[name]]
	})
}

func own(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/remotes/")
}

// Differing lists the names that do not hold the same in a and b, in order.
func Differing(a, b Refs) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a[name] == b[name] })
}

// Commit returns the branch that is checked out, or "", and its commit, or "".
func (refs Refs) Commit() (branch, id string) {
	if name, symbolic := strings.CutPrefix(refs[Head], "ref: "); symbolic {
		return strings.TrimPrefix(name, "refs/heads/"), refs[name]
	}
	return "", refs[Head]
}

// WayBack returns the arguments of the git command that makes a ref hold what it does in refs, or nil.
func (refs Refs) WayBack(name string) []string {
	switch target, symbolic := strings.CutPrefix(refs[name], "ref: "); {
	case target == "" || name == reftable:
		return nil
	case symbolic:
		return []string{"symbolic-ref", name, target}
	case name == Head:
		return []string{"update-ref", "--no-deref", name, target}
	case IsStash(name):
		return []string{"stash", "store", target}
	default:
		return []string{"update-ref", name, target}
	}
}

// Short is a ref's name as people say it.
func Short(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/")
}
