//go:build unix

package filesnap_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/recoverytest"
)

// TestMain keeps the developer's own git settings and ignore rules out.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull,
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// noDatabases stands where SQLite files are not the subject. The command's tests have real ones.
type noDatabases struct{ filesnap.Databases }

func (noDatabases) Capture(context.Context, string) (filesnap.Saved, error) {
	return filesnap.Saved{}, errors.New("no guard")
}

// project is a folder with a history.
type project struct {
	*recoverytest.History
	t      *testing.T
	root   string
	config filesnap.Config
	// unseen lists names that the fingerprint leaves out.
	unseen []string
	// folderTimes puts those in the fingerprint too.
	folderTimes bool
}

const megabyte = 1 << 20

func newProject(t *testing.T, script string, adjust ...func(*project)) *project {
	t.Helper()
	t.Parallel()
	return startProject(t, script, adjust...)
}

func startProject(t *testing.T, script string, adjust ...func(*project)) *project {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwX", dir).Run() })
	p := &project{t: t, root: filepath.Join(dir, "project"), unseen: []string{".git"}}
	p.config = filesnap.Config{Root: p.root, Cache: filepath.Join(dir, "cache"), Emergency: filesnap.Thresholds{Share: 0.3, Files: 5},
		Limits: filesnap.Limits{TextBytes: 8 * megabyte, BinaryBytes: 8 * megabyte, CopyBytes: 8 * megabyte, IgnoredBytes: megabyte}}
	for _, change := range adjust {
		change(p)
	}
	p.check(os.Mkdir(p.root, 0o755))
	p.sh(script)
	p.History = recoverytest.New(t, func(store recovery.Store) recovery.Source {
		return filesnap.New(p.config).Source(store, noDatabases{})
	}, p.fingerprint)
	return p
}

func withFolderTimes(p *project) { p.folderTimes = true }

func without(names ...string) func(*project) {
	return func(p *project) { p.unseen = append(p.unseen, names...) }
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// sh runs a script in the project, and returns what it prints.
func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.root
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *project) does(script string) func() { return func() { p.t.Helper(); p.sh(script) } }

func (p *project) prints(script, want string) {
	p.t.Helper()
	if got := p.sh(script); got != want {
		p.t.Fatalf("%s printed %q, want %q", script, got, want)
	}
}

// fingerprint is a plain walk, which shares no code with a scan. It leaves out the top folder itself.
func (p *project) fingerprint() string {
	var b strings.Builder
	err := filepath.Walk(p.root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case path == p.root:
			return nil
		case err != nil:
			return err
		case slices.Contains(p.unseen, info.Name()) && info.IsDir():
			return filepath.SkipDir
		case slices.Contains(p.unseen, info.Name()):
			return nil
		}
		fmt.Fprintf(&b, "%q %v", strings.TrimPrefix(path, p.root), info.Mode())
		if !info.IsDir() || p.folderTimes {
			fmt.Fprint(&b, " ", info.ModTime().UnixNano())
		}
		if target, err := os.Readlink(path); err == nil {
			fmt.Fprintf(&b, " -> %q", target)
		} else if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			if fmt.Fprintf(&b, " %.8x", sha256.Sum256(content)); err != nil {
				return err
			}
		}
		b.WriteByte('\n')
		return nil
	})
	p.check(err)
	return b.String()
}

// after runs a script, and returns the events that it makes.
func (p *project) after(script string) []recovery.Event {
	p.t.Helper()
	p.sh(script)
	return p.Look(recovery.Look{})
}

// event runs a script that must make one event, and returns the request that reverses it.
func (p *project) event(script string) recovery.Request {
	p.t.Helper()
	events := p.after(script)
	if len(events) != 1 {
		p.t.Fatalf("want one event, got %+v", events)
	}
	return p.Reversal(events[0])
}

// point returns the request that comes back to now, and the fingerprint that it should give.
func (p *project) point() (recovery.Request, string) {
	p.Look(recovery.Look{})
	return recoverytest.Restore(p.Head().State), p.fingerprint()
}

func (p *project) coverage() (c filesnap.Coverage) {
	p.t.Helper()
	p.Look(recovery.Look{})
	p.check(p.With(func(k *recovery.Keeper) error {
		picture, err := filesnap.NewHistory(k.Store).Picture(p.Head().State.Ref)
		if err == nil {
			c, err = picture.Coverage()
		}
		return err
	}))
	return c
}

// wantUnkept checks the whole list of what is not kept.
func (p *project) wantUnkept(want ...string) {
	p.t.Helper()
	var got []string
	for _, gap := range p.coverage().NotKept {
		got = append(got, gap.Paths...)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		p.t.Fatalf("not kept: %q, want %q", got, want)
	}
}

func (p *project) mentions(preview recovery.Preview, text string) {
	p.t.Helper()
	if all := fmt.Sprint(preview.Warnings, preview.Conflicts); !strings.Contains(all, text) {
		p.t.Fatalf("the preview does not mention %q: %s", text, all)
	}
}

func with(request recovery.Request, policy recovery.Policy) recovery.Request {
	request.OnConflict = policy
	return request
}

func only(request recovery.Request, paths ...string) recovery.Request {
	request.Scope.Paths = paths
	return request
}

const tenFiles = `mkdir -p src/deep; for i in 0 1 2 3 4 5 6 7 8; do echo "file $i" > src/$i.txt; done; seq 1 40 > src/deep/lines; echo hello > README
`
