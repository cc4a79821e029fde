package tree

import (
	"slices"
	"strings"
	"sync"

	"uhoh/recovery"
)

// remembered bounds the entries that a Reader keeps in memory.
const remembered = 100_000

// Reader reads and stores pictures. It is safe for concurrent use. What it
// returns is shared, and must not be changed.
type Reader struct {
	Store recovery.Store

	mu       sync.Mutex
	listings map[recovery.Ref][]Entry
	entries  int
}

func (r *Reader) remember(ref recovery.Ref, listing []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listings == nil || r.entries > remembered {
		r.listings, r.entries = map[recovery.Ref][]Entry{}, 0
	}
	r.listings[ref] = listing
	r.entries += len(listing) + 1
}

// List returns what is in e, in order of name. Only a folder has anything in it.
func (r *Reader) List(e *Entry) ([]Entry, error) {
	if !e.Is(Folder) {
		return nil, nil
	}
	if e.Ref.IsZero() {
		return e.Listing, nil
	}
	r.mu.Lock()
	listing, known := r.listings[e.Ref]
	r.mu.Unlock()
	if known {
		return listing, nil
	}
	o, err := r.Store.Get(e.Ref)
	if err == nil {
		listing, err = decodeFolder(o)
	}
	if err == nil {
		r.remember(e.Ref, listing)
	}
	return listing, err
}

// SaveFolder stores the listing of a folder, and puts its Ref in the listing's place.
func (r *Reader) SaveFolder(e *Entry, like recovery.Ref) (err error) {
	if e.Ref, err = r.Store.Put(encode(e.Listing), like); err == nil {
		r.remember(e.Ref, e.Listing)
		e.Listing = nil
	}
	return err
}

// Named returns the entry of a listing that has the given name, or nil.
func Named(listing []Entry, name string) *Entry {
	i, found := slices.BinarySearchFunc(listing, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return nil
	}
	return &listing[i]
}

// Find returns the entry at path below dir, or nil. For a path inside something
// that is not kept, it returns that, since nothing is known of what it held.
func (r *Reader) Find(dir *Entry, path string) (*Entry, error) {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || dir.Is(Unkept) {
			break
		}
		listing, err := r.List(dir)
		if err != nil {
			return nil, err
		}
		dir = Named(listing, name)
	}
	return dir, nil
}

// FindBoth finds the same path in two folders.
func (r *Reader) FindBoth(first, second *Entry, path string) (a, b *Entry, err error) {
	if a, err = r.Find(first, path); err == nil {
		b, err = r.Find(second, path)
	}
	return a, b, err
}

// Walk visits e and what is below it, parents first. It enters a folder if visit returns true.
func (r *Reader) Walk(path string, e *Entry, visit func(path string, e *Entry) bool) error {
	if e == nil || !visit(path, e) {
		return nil
	}
	listing, err := r.List(e)
	for i := 0; i < len(listing) && err == nil; i++ {
		err = r.Walk(Join(path, listing[i].Name), &listing[i], visit)
	}
	return err
}

// Align calls visit for each name that is in any of the folders, in order, with
// that name's entry in each. The slice is reused.
func (r *Reader) Align(visit func(name string, entries []*Entry) error, folders ...*Entry) (err error) {
	listings, entries := make([][]Entry, len(folders)), make([]*Entry, len(folders))
	for i, folder := range folders {
		if listings[i], err = r.List(folder); err != nil {
			return err
		}
	}
	for {
		name := ""
		for _, listing := range listings {
			if len(listing) > 0 && (name == "" || listing[0].Name < name) {
				name = listing[0].Name
			}
		}
		if name == "" {
			return nil
		}
		for i, listing := range listings {
			if entries[i] = nil; len(listing) > 0 && listing[0].Name == name {
				entries[i], listings[i] = &listing[0], listing[1:]
			}
		}
		if err := visit(name, entries); err != nil {
			return err
		}
	}
}

// Diff visits each path at which a and b are not identical, parents first. It goes
// below a path if visit returns true, but never below one that either side did not keep.
func (r *Reader) Diff(path string, a, b *Entry, visit func(path string, a, b *Entry) bool) error {
	if Identical(a, b) || !visit(path, a, b) || a.Is(Unkept) || b.Is(Unkept) || SameContent(a, b) {
		return nil
	}
	return r.Align(func(name string, e []*Entry) error { return r.Diff(Join(path, name), e[0], e[1], visit) }, a, b)
}

// Graft returns a folder like dir that has e at path. Folders that it lacks on the way are made like those of model.
func (r *Reader) Graft(dir, model *Entry, path string, e *Entry) (*Entry, error) {
	if path == "" {
		return e, nil
	}
	name, rest, _ := strings.Cut(path, "/")
	child, childModel, err := r.FindBoth(dir, model, name)
	if err == nil {
		child, err = r.Graft(child, childModel, rest, e)
	}
	if err != nil {
		return nil, err
	}
	listing, err := r.List(dir)
	listing = append(slices.DeleteFunc(slices.Clone(listing), func(e Entry) bool { return e.Name == name }), *child)
	slices.SortFunc(listing, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	if !dir.Is(Folder) {
		return model.WithListing(listing), err
	}
	result := dir.WithListing(listing)
	result.Time = AnyTime
	return result, err
}
