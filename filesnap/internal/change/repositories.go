package change

import (
	"fmt"
	"slices"
	"strings"

	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
)

// repositories is what happened to git's data.
type repositories struct {
	lost, topLost bool
	notes         []string
	// deleted names the refs that were the last for their commits.
	deleted []string
}

// countDeleted takes a stash that went while files changed for one that was applied.
func (all repositories) countDeleted(d *Difference) (n int64) {
	filesChanged := slices.ContainsFunc(all.deleted, gitdir.IsStash) && len(d.Within(Everything())) > 0
	for _, name := range all.deleted {
		if !filesChanged || !gitdir.IsStash(name) {
			n++
		}
	}
	return n
}

func readRepositories(r *tree.Reader, items []Item) (all repositories, err error) {
	for ; len(items) > 0; items = items[1:] {
		it := items[0]
		path := tree.Printable(it.Path)
		lost, err := gitdir.Lost(r, it.Before, it.After)
		if err != nil {
			return all, err
		}
		had, has, err := r.FindBoth(it.Before, it.After, "objects")
		if err != nil {
			return all, err
		}
		damaged, err := gitdir.CountDamaged(r, it.Before, it.After)
		if err != nil {
			return all, err
		}
		if !lost {
			inner, err := submodules(r, it)
			if err != nil {
				return all, err
			}
			items = append(slices.Clip(items), inner...)
		}
		switch {
		case lost && it.After == nil:
			all.notes = append(all.notes, "the repository "+path+" is gone")
		case lost:
			all.notes = append(all.notes, "the repository "+path+" was wrecked or replaced")
		case had.Holds().Files > 0 && has.Holds().Files == 0 && !has.Is(tree.Unkept):
			lost, all.notes = true, append(all.notes, "the objects of "+path+" are gone")
		case damaged > 0:
			lost, all.notes = true, append(all.notes, fmt.Sprintf("%d of the objects of %s were damaged", damaged, path))
		case it.Before != nil:
			if err := all.compareRefs(r, it); err != nil {
				return all, err
			}
		}
		all.lost, all.topLost = all.lost || lost, all.topLost || lost && it.Path == tree.GitFolder
	}
	return all, nil
}

func (all *repositories) compareRefs(r *tree.Reader, it Item) error {
	before, err := gitdir.ReadRefs(r, it.Before)
	if err != nil {
		return err
	}
	after, err := gitdir.ReadRefs(r, it.After)
	if err != nil {
		return err
	}
	var moved []string
	for _, name := range gitdir.Differing(before, after) {
		verb := " moved"
		if before[name] == "" {
			verb = " made"
		} else if after[name] == "" {
			verb = " deleted"
		}
		moved = append(moved, gitdir.Short(name)+verb)
	}
	if len(moved) > 0 {
		all.notes = append(all.notes, strings.TrimPrefix(tree.Printable(it.Path), ".")+": "+tree.Mention(moved, 3))
	}
	all.deleted = append(all.deleted, gitdir.Deleted(before, after)...)
	return nil
}

// submodules lists the repositories inside it that differ.
func submodules(r *tree.Reader, it Item) (inner []Item, err error) {
	names, err := gitdir.Submodules(r, it.Before)
	for _, name := range names {
		before, after, err := r.FindBoth(it.Before, it.After, name)
		if err != nil {
			return nil, err
		}
		if !tree.Identical(before, after) && !after.Is(tree.Unkept) {
			inner = append(inner, Item{Path: tree.Join(it.Path, name), Before: before, After: after})
		}
	}
	return inner, err
}
