package gitdir

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"strings"

	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// Damaged reports whether a file among a repository's objects was sound then, and is not now.
// A search and replace over a whole project does that. Git's own checksums decide.
func Damaged(r *tree.Reader, path string, then, now *tree.Entry) (bool, error) {
	if !then.Is(tree.File) || !now.Is(tree.File) || tree.SameContent(then, now) {
		return false, nil
	}
	if is, err := sound(r, path, now); is || err != nil {
		return false, err
	}
	return sound(r, path, then)
}

// CountDamaged counts the objects of a repository that are Damaged.
func CountDamaged(r *tree.Reader, then, now *tree.Entry) (count int, err error) {
	walkErr := r.Diff(tree.GitFolder, then, now, func(path string, a, b *tree.Entry) bool {
		if dir, _ := tree.Split(path); err == nil && ZoneOf(dir) == Objects {
			var damaged bool
			if damaged, err = Damaged(r, path, a, b); damaged {
				count++
			}
		}
		return a != nil && b != nil && path != tree.GitFolder+"/"+modules
	})
	return count, errors.Join(err, walkErr)
}

// sound is false for a file that has no checksum.
func sound(r *tree.Reader, path string, e *tree.Entry) (bool, error) {
	content, err := r.Open(e)
	if err != nil {
		return false, err
	}
	defer content.Close()
	dir, name := tree.Split(path)
	_, prefix := tree.Split(dir)
	var ok bool
	switch {
	case strings.Contains(path, "/lfs/objects/"):
		ok, err = hashesTo(content, name)
	case len(prefix) == 2: // a loose object, named by the hash of what it inflates to
		var inflated io.Reader
		if inflated, err = zlib.NewReader(content); err == nil {
			ok, err = hashesTo(inflated, prefix+name)
		}
	default:
		ok, err = endsInChecksum(content, e.Size)
	}
	if errors.Is(err, recovery.ErrDamaged) {
		return false, err // the store's, which says nothing of the file
	}
	return ok, nil
}

func hashesTo(content io.Reader, id string) (bool, error) {
	h := sha256.New()
	if len(id) == 2*sha1.Size {
		h = sha1.New()
	}
	_, err := io.Copy(h, content)
	return err == nil && hex.EncodeToString(h.Sum(nil)) == id, err
}

// endsInChecksum checks a pack or one of its indexes, with either of git's hashes.
func endsInChecksum(content io.Reader, size int64) (bool, error) {
	hashes := []hash.Hash{sha1.New(), sha256.New()}
	if _, err := io.CopyN(io.MultiWriter(hashes[0], hashes[1]), content, size-sha256.Size); err != nil {
		return false, err
	}
	tail := make([]byte, sha256.Size)
	if _, err := io.ReadFull(content, tail); err != nil {
		return false, err
	}
	for _, h := range hashes {
		start := len(tail) - h.Size()
		if h.Write(tail[:start]); bytes.Equal(h.Sum(nil), tail[start:]) {
			return true, nil
		}
	}
	return false, nil
}
