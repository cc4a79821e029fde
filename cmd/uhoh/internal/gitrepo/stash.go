package gitrepo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"uhoh/recovery"
)

// File is one file of a snapshot. A symlink has [fs.ModeSymlink], and its target as content.
type File struct {
	// Path has slashes, and is relative to the folder that is stashed.
	Path string
	Mode fs.FileMode
	Size int64
	// Open is called after the whole list has been read, and perhaps twice.
	Open func() (io.ReadCloser, error)
}

// Stashed describes a stash entry. Its paths are relative to the folder that was stashed.
type Stashed struct {
	// Commit and Ref are empty if the snapshot equals HEAD: then no entry is made.
	Commit string `json:"commit,omitempty"`
	Ref    string `json:"ref,omitempty"`
	// Files counts the files that the entry adds, changes or deletes.
	Files int `json:"files"`
	// LeftOut lists the files that are ignored, belong to a nested repository, or are of a kind or name that git refuses.
	LeftOut []string `json:"left_out,omitempty"`
	// Converted lists the files whose bytes git will change as it writes them, as core.autocrlf or an attribute demands.
	Converted []string `json:"converted,omitempty"`
}

// Stash adds a stash entry that turns HEAD's version of dir into files. What
// HEAD has at a path stays where keepAsIs says that the snapshot does not know
// it. The work tree and the index are not touched. The files pass through workDir in plain text.
func Stash(ctx context.Context, dir, workDir, message string, files iter.Seq2[File, error], keepAsIs func(path string) bool) (Stashed, error) {
	repo, err := open(ctx, dir)
	if err != nil {
		return Stashed{}, err
	}
	head, err := repo.run(ctx, "", "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if isNo(err) {
		err = recovery.WithHint(errors.New("the repository has no commit yet, and a stash entry needs one to build on"),
			"git commit --allow-empty -m 'First commit'")
	}
	if err != nil {
		return Stashed{}, err
	}
	scratch, err := os.MkdirTemp(workDir, "stash-")
	if err != nil {
		return Stashed{}, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return Stashed{}, err
	}
	chosen, err := repo.choose(ctx, scratch, head, files, keepAsIs)
	if err != nil {
		return Stashed{}, err
	}
	tree, err := repo.buildTree(ctx, scratch, head, chosen)
	if err != nil {
		return Stashed{}, err
	}
	stashed := Stashed{Files: tree.changes, LeftOut: repo.relative(slices.Concat(chosen.leftOut, tree.refused)), Converted: repo.relative(tree.converted)}
	if tree.changes == 0 {
		return stashed, nil
	}
	if stashed.Commit, err = repo.store(ctx, head, tree.id, message); err != nil {
		return Stashed{}, err
	}
	stashed.Ref = "stash@{0}"
	return stashed, nil
}

func (r repository) relative(paths []string) []string {
	for i := range paths {
		paths[i] = paths[i][len(r.prefix):]
	}
	slices.Sort(paths)
	return paths
}

// store records tree in the shape of a stash entry: a merge of HEAD and a commit of the index.
func (r repository) store(ctx context.Context, head, tree, message string) (commit string, err error) {
	g := r.git
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if _, err := g.run(ctx, "", "var", role+"_IDENT"); err != nil {
			g = g.withEnv(role+"_NAME=uhoh", role+"_EMAIL=uhoh@localhost")
		}
	}
	message = strings.Join(strings.Fields(strings.ReplaceAll(message, "\x00", " ")), " ")
	index, err := g.run(ctx, "index for "+message+"\n", "commit-tree", "--no-gpg-sign", "-p", head, head+"^{tree}")
	if err != nil {
		return "", err
	}
	if commit, err = g.run(ctx, message+"\n", "commit-tree", "--no-gpg-sign", "-p", head, "-p", index, tree); err != nil {
		return "", err
	}
	_, err = g.run(ctx, "", "stash", "store", "--message="+message, commit)
	return commit, err
}
