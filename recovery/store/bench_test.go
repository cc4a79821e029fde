package store

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"uhoh/recovery"
)

// BenchmarkGoSourceTree stores and reads each file of Go's src folder as one object, with two workers.
func BenchmarkGoSourceTree(b *testing.B) {
	var paths []string
	root := filepath.Join(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))), "src")
	check(b, filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	refs := make([]recovery.Ref, len(paths))
	forAll := func(s *Store, work func(*Session, int)) {
		session := must(s.Session(b.Context()))
		defer session.Close()
		var next atomic.Int64
		var workers sync.WaitGroup
		for range 2 {
			workers.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(paths); i = int(next.Add(1)) - 1 {
					work(session, i)
				}
			})
		}
		workers.Wait()
		check(b, session.Flush())
	}
	putFile := func(session *Session, i int) {
		refs[i] = must(session.Put(recovery.Object{Data: must(os.ReadFile(paths[i]))}, none))
	}
	s := newStore(b)
	forAll(s, putFile)
	b.Run("put", func(b *testing.B) {
		for b.Loop() {
			forAll(openStore(b, b.TempDir(), ""), func(session *Session, i int) {
				must(session.Put(recovery.Object{Data: must(os.ReadFile(paths[i]))}, none))
			})
		}
		b.ReportMetric(float64(s.Size())/1e6, "MB-stored")
	})
	b.Run("put again", func(b *testing.B) {
		for b.Loop() {
			forAll(s, putFile)
		}
	})
	b.Run("get", func(b *testing.B) {
		for b.Loop() {
			forAll(s, func(session *Session, i int) { must(session.Get(refs[i])) })
		}
	})
}
