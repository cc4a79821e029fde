package scan

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// builder turns a walk into a stored picture.
type builder struct {
	Config
	trees         *tree.Reader
	known, learnt cache
	started       time.Time
	distrust      bool

	unread []*item
	// worked says that something did not look as before.
	worked bool
	// gitMoved says that git wrote between the walk and the reading, so that a ref may lack its objects.
	gitMoved atomic.Bool
}

// item is a node on its way to being an entry.
type item struct {
	*node
	path string
	zone gitdir.Zone
	// was is the entry in the last picture. entry is nil until the item is done, and stays so if it has gone.
	was, entry *tree.Entry
	items      []item
	// doubtful says that looking the same next time will prove nothing.
	doubtful bool
}

func (b *builder) build(ctx context.Context, root *node, was *tree.Entry) (*tree.Entry, error) {
	if root == nil {
		return nil, nil
	}
	top := &item{node: root, was: was}
	if err := b.compare(top); err != nil {
		return nil, err
	}
	if err := b.readAll(ctx); err != nil {
		return nil, err
	}
	for _, it := range b.unread {
		if it.entry.Is(tree.Database) {
			b.captureDatabase(ctx, it)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	err := b.finish(top)
	return top.entry, err
}

// compare finds what a folder has in common with the last picture, and queues the rest.
func (b *builder) compare(folder *item) error {
	proofs := b.known[xxh3.HashString(folder.path)]
	if len(proofs) > 0 && folder.was.Is(tree.Folder) && proofs[0] == folder.proofOf(folder.was) {
		folder.entry = folder.was
		return nil
	}
	b.worked = true
	listing, err := b.trees.List(folder.was)
	if err != nil && (!b.distrust || !errors.Is(err, recovery.ErrDamaged)) {
		return err
	}
	proofs = proofs[min(len(proofs), 1):]
	folder.items = make([]item, 0, len(folder.children))
	for i := range folder.children {
		n := &folder.children[i]
		if n.gone {
			continue
		}
		folder.items = append(folder.items, item{node: n, path: tree.Join(folder.path, n.name), zone: folder.zone, was: tree.Named(listing, n.name)})
		switch it := &folder.items[len(folder.items)-1]; {
		case n.unkept != "":
			it.leaveOut(n.unkept)
		case n.stat.mode.IsDir():
			it.zone = it.zone.Enter(it.path)
			if err := b.compare(it); err != nil {
				return err
			}
		case it.was != nil && has(proofs, it.proofOf(it.was)):
			it.entry = it.was
		default:
			b.unread = append(b.unread, it)
		}
	}
	return nil
}

func has(proofs []proof, p proof) bool {
	_, found := slices.BinarySearch(proofs, p)
	return found
}

// proofOf covers an entry's mode, time and text as well, since two entries can have the same Ref.
func (it *item) proofOf(e *tree.Entry) proof {
	return prove(xxh3.HashStringSeed(e.Text, it.looks^uint64(e.Time))+uint64(e.Mode), e.Ref)
}

func (it *item) leaveOut(reason string) {
	it.entry = &tree.Entry{Name: it.name, Kind: tree.Unkept, Text: reason}
}

func (b *builder) readAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(workers(), len(b.unread)) {
		group.Go(func() error {
			r := &reader{builder: b, writer: tree.Writer{Store: b.trees.Store}, buffer: make([]byte, tree.WholeSize+1)}
			for i := next.Add(1); i <= int64(len(b.unread)) && ctx.Err() == nil; i = next.Add(1) {
				if err := r.read(b.unread[i-1]); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (b *builder) captureDatabase(ctx context.Context, it *item) {
	saved, err := b.Databases.Capture(ctx, b.full(it.path))
	if err != nil {
		it.leaveOut("a SQLite file that is not guarded: " + err.Error())
		it.doubtful = true
		return
	}
	e := it.entry
	e.Ref, e.Time, e.Text = saved.State.Ref, saved.State.Time.UnixNano(), saved.Gap
	if tree.SameContent(e, it.was) {
		e.Time, e.Size = it.was.Time, it.was.Size // a checkpoint changes the file and not the database
	}
}

// finish stores a folder and those below it, and notes their proofs.
func (b *builder) finish(folder *item) error {
	if folder.entry != nil {
		for _, path := range folder.folders(folder.path, nil) {
			b.learnt[xxh3.HashString(path)] = b.known[xxh3.HashString(path)]
		}
		return nil
	}
	listing, proofs := make([]tree.Entry, 0, len(folder.items)), []proof{0}
	for i := range folder.items {
		it := &folder.items[i]
		if it.unkept == "" && it.stat.mode.IsDir() {
			if err := b.finish(it); err != nil {
				return err
			}
		} else if it.unkept == "" && !it.doubtful {
			proofs = append(proofs, it.proofOf(it.entry))
		}
		if folder.doubtful = folder.doubtful || it.doubtful; it.entry != nil {
			listing = append(listing, *it.entry)
		}
	}
	e := tree.Entry{Name: folder.name, Kind: tree.Folder, Mode: folder.stat.mode & tree.ModeBits, Time: folder.stat.modified}.WithListing(listing)
	var like recovery.Ref
	if folder.was.Is(tree.Folder) {
		like = folder.was.Ref
	}
	if err := b.trees.SaveFolder(e, like); err != nil {
		return err
	}
	if e.Ref == like {
		e.Time = folder.was.Time // a temporary file that came and went is no change
	}
	if slices.Sort(proofs[1:]); !folder.doubtful {
		proofs[0] = folder.proofOf(e)
	}
	folder.entry, folder.items, b.learnt[xxh3.HashString(folder.path)] = e, nil, proofs
	return nil
}
