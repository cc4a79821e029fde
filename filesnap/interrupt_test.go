//go:build unix

package filesnap_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"uhoh/recovery"
)

// onWrite calls do when the recovery is about to write path, which the damage has deleted or edited long enough ago.
func (p *project) onWrite(path string, do func()) {
	once := sync.OnceFunc(do)
	p.config.Progress = func(seen string) {
		if seen == path && p.Head().Intent != nil {
			once()
		}
	}
}

func TestInterruptedRecoveryFinishesWhenRunAgain(t *testing.T) {
	for _, stopAt := range []string{".git/HEAD", ".git/refs/heads/main", "src/4.txt"} {
		for _, restoring := range []bool{false, true} {
			t.Run("", func(t *testing.T) {
				p := newProject(t, repository+`; chmod 555 src/deep`, withSmallLimit)
				want := p.sh(gitState)
				request, files := p.point()
				p.sh(`chmod -R u+w .`)
				p.check(os.RemoveAll(p.root))
				if loss := p.Loss(); !restoring {
					request = p.Reversal(loss)
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				p.onWrite(stopAt, cancel)
				err := p.With(func(k *recovery.Keeper) error {
					_, err := k.Apply(ctx, request)
					return err
				})
				if err == nil || p.Head().Intent == nil {
					t.Fatalf("got %v and the intent %v", err, p.Head().Intent)
				}
				p.Apply(request)
				p.Expect("after the second run", files)
				if p.prints(gitState, want); p.Head().Intent != nil {
					t.Fatal("the intent is still on record")
				}
			})
		}
	}
}

func TestWriteDuringARecoveryIsNotOverwritten(t *testing.T) {
	for _, damage := range []string{`rm README`, `echo broken > README`} {
		p := startProject(t, tenFiles)
		request := p.event(damage)
		p.onWrite("README", func() { p.check(os.WriteFile(filepath.Join(p.root, "README"), []byte("just typed"), 0o644)) })
		if _, err := p.TryApply(request); err == nil || errors.Is(err, recovery.ErrConflict) {
			t.Fatalf("got %v", err)
		}
		p.prints(`cat README; ls -A | grep uhoh || true`, "just typed")
	}
}

func TestDamagedFileDoesNotHoldBackTheOthers(t *testing.T) {
	p := newProject(t, `head -c 900000 /dev/urandom > a`)
	packs, err := filepath.Glob(filepath.Join(p.Dir, "packs", "*"))
	p.check(err)
	p.after(tenFiles)
	start, _ := p.point()
	f, err := os.OpenFile(packs[0], os.O_WRONLY, 0)
	p.check(err)
	_, err = f.WriteAt([]byte("rot"), 400000)
	p.check(errors.Join(err, f.Close()))
	p.sh(`rm -r a src`)
	if _, err := p.TryApply(start); err == nil || !strings.Contains(err.Error(), "all is back but a: pack") {
		t.Fatalf("got %v", err)
	}
	p.prints(`ls -A; cat src/8.txt`, "README\nsrc\nfile 8")
}
