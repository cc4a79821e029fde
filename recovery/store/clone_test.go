package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"uhoh/recovery"
	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func cloneOf(t *testing.T, s *Store, path string, content []byte) (recovery.Ref, error) {
	check(t, os.WriteFile(path, content, 0o644))
	f, session := must(os.Open(path)), must(s.Session(t.Context()))
	defer f.Close()
	defer session.Close()
	ref, err := session.Clone(f)
	return ref, errors.Join(err, session.Flush())
}

func readClone(t *testing.T, s *Store, ref recovery.Ref) ([]byte, error) {
	session := must(s.Session(t.Context()))
	defer session.Close()
	f, err := session.OpenClone(ref)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

func TestClones(t *testing.T) {
	folder, content := testenv.CloningFolder(t), noise(1, 1<<20+5)
	setUp := func(t *testing.T) (s *Store, path string, ref recovery.Ref) {
		dir := must(os.MkdirTemp(folder, ""))
		s, path = openStore(t, dir, ""), dir+".bin"
		return s, path, must(cloneOf(t, s, path, content))
	}
	wantContent := func(t *testing.T, s *Store, ref recovery.Ref) {
		t.Helper()
		if got, err := readClone(t, s, ref); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("got %d bytes and error %v", len(got), err)
		}
	}

	t.Run("outlive a write in place, and share a name", func(t *testing.T) {
		s, path, ref := setUp(t)
		f := must(os.OpenFile(path, os.O_WRONLY, 0))
		must(f.WriteString("overwritten"))
		check(t, f.Close())
		wantContent(t, s, ref)
		if must(cloneOf(t, s, path+"2", content)) != ref || len(must(os.ReadDir(filepath.Join(s.dir, clonesDir)))) != 1 {
			t.Error("equal content was kept twice")
		}
		if mode := must(os.Stat(s.clonePath(ref))).Mode(); mode != 0o600 {
			t.Errorf("mode %v", mode)
		}
		if _, err := readClone(t, s, put(t, s, content, none)); err == nil {
			t.Error("an ordinary object passed for a clone")
		}
	})
	t.Run("go when nothing needs them", func(t *testing.T) {
		s, path, ref := setUp(t)
		garbage := must(cloneOf(t, s, path, noise(2, 9000)))
		result := must(collect(t, s, put(t, s, nil, none, ref)))
		if _, err := os.Stat(s.clonePath(garbage)); err == nil || result.Clones != 1 {
			t.Errorf("got %+v", result)
		}
		wantContent(t, s, ref)
	})
	for name, damage := range map[string][]byte{"flipped": flipped(content, 70_000), "cut": content[:1<<20], "missing": nil} {
		t.Run(name, func(t *testing.T) {
			s, path, ref := setUp(t)
			parent := put(t, s, nil, none, ref)
			if check(t, os.Remove(s.clonePath(ref))); damage != nil {
				check(t, os.WriteFile(s.clonePath(ref), damage, 0o600))
			}
			if _, err := readClone(t, s, ref); !errors.Is(err, recovery.ErrDamaged) {
				t.Errorf("got %v", err)
			}
			if whole, found := inspect(t, s, parent); whole || len(found) != 1 {
				t.Errorf("whole: %t; problems %q", whole, found)
			}
			if result := must(s.Repair(t.Context())); (len(result.Quarantined) == 1) != (damage != nil) || len(problems(t, s)) > 0 {
				t.Errorf("%+v, leaving %q", result, problems(t, s))
			}
			must(cloneOf(t, s, path, content))
			if whole, found := inspect(t, s, parent); !whole || len(found) > 0 {
				t.Errorf("cloned again: whole: %t; problems %q", whole, found)
			}
		})
	}
	t.Run("do not cross file systems", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("both folders are on one file system")
		}
		s := newStore(t)
		_, err := cloneOf(t, s, filepath.Join(folder, "elsewhere"), content)
		if left, _ := os.ReadDir(filepath.Join(s.dir, clonesDir)); !errors.Is(err, errors.ErrUnsupported) || len(left)+len(packFiles(s)) > 0 {
			t.Errorf("got %v, leaving %v", err, left)
		}
	})
}
