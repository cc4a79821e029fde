package gitrepo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// keepBytes stores files as they are where git's conversion of line endings
// would not give them back. It returns those that no stored form gives back.
func (g git) keepBytes(ctx context.Context, changes []entry) (converted []string, err error) {
	regular := slices.DeleteFunc(slices.Clone(changes), func(e entry) bool { return !strings.HasPrefix(e.mode, "100") })
	altered, err := g.alteredByCheckout(ctx, regular)
	if err != nil || len(altered) == 0 {
		return nil, err
	}
	raw, err := g.withoutConversion(ctx, altered)
	if err != nil {
		return nil, err
	}
	if err := g.setEntries(ctx, raw); err != nil {
		return nil, err
	}
	stillAltered, err := g.alteredByCheckout(ctx, altered)
	if err != nil {
		return nil, err
	}
	// For these, git's usual form is no worse.
	return pathsOf(stillAltered), g.setEntries(ctx, stillAltered)
}

// alteredByCheckout returns the entries at whose paths the index would not reproduce the work tree.
func (g git) alteredByCheckout(ctx context.Context, entries []entry) (altered []entry, err error) {
	copies := g.dir + ".checkout"
	if _, err := g.list(ctx, pathsOf(entries), "checkout-index", "--force", "--prefix="+filepath.ToSlash(copies)+"/", "-z", "--stdin"); err != nil {
		return nil, err
	}
	for _, e := range entries {
		want, err := checksum(filepath.Join(g.dir, e.path))
		if err != nil {
			return nil, err
		}
		got, err := checksum(filepath.Join(copies, e.path))
		if err != nil {
			return nil, err
		}
		if got != want {
			altered = append(altered, e)
		}
	}
	return altered, nil
}

// withoutConversion stores the files' own bytes. It passes over those with a
// filter, which may be what encrypts them, or with an encoding.
func (g git) withoutConversion(ctx context.Context, entries []entry) ([]entry, error) {
	out, err := g.run(ctx, strings.Join(pathsOf(entries), "\x00"), "check-attr", "-z", "--stdin", "filter", "working-tree-encoding")
	if err != nil {
		return nil, err
	}
	filtered := map[string]bool{}
	for answer := strings.Split(out, "\x00"); len(answer) >= 3; answer = answer[3:] {
		if path, value := answer[0], answer[2]; value != "unspecified" && value != "unset" {
			filtered[path] = true
		}
	}
	raw := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return filtered[e.path] })
	var paths strings.Builder
	for _, e := range raw {
		paths.WriteString(`"` + pathEscapes.Replace(e.path) + "\"\n")
	}
	if out, err = g.run(ctx, paths.String(), "hash-object", "-w", "--no-filters", "--stdin-paths"); err != nil {
		return nil, err
	}
	objects := strings.Fields(out)
	if len(objects) != len(raw) {
		return nil, fmt.Errorf("git hash-object stored %d of %d files", len(objects), len(raw))
	}
	for i := range raw {
		raw[i].object = objects[i]
	}
	return raw, nil
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}
