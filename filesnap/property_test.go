//go:build unix

package filesnap_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"uhoh/recovery"
)

// meddle makes random changes in a folder. It draws on few names, so that they meet.
func (p *project) meddle(r *rand.Rand, top string, changes int) {
	names := []string{"a", "b", "B", "c d", "e\n"}
	pick := func() string {
		path := filepath.Join(p.root, top)
		for depth := 0; ; depth++ {
			path = filepath.Join(path, names[r.IntN(len(names))])
			if info, err := os.Lstat(path); err != nil || !info.IsDir() || depth == 3 || r.IntN(4) == 0 {
				return path
			}
		}
	}
	for range changes {
		// A change that the system refuses is as good as any other.
		path := pick()
		info, err := os.Lstat(path)
		isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
		switch n := r.IntN(12); {
		case n < 4 && !isLink:
			_ = os.WriteFile(path, []byte(strings.Repeat(strconv.Itoa(r.IntN(4))+"\n", r.IntN(4))), 0o644)
		case n < 7:
			_ = os.Mkdir(path, 0o755)
		case n == 7:
			_ = os.Symlink([]string{"a", "..", "nowhere"}[r.IntN(3)], path)
		case n == 8:
			_ = os.Rename(path, pick())
		case n == 9 && !isLink:
			_ = os.Chmod(path, []fs.FileMode{0o700, 0o750, 0o755}[r.IntN(3)])
		default:
			_ = os.RemoveAll(path)
		}
	}
}

// below returns the lines of a fingerprint for one top folder. Times are left out
// because touching a file makes no event.
func below(fingerprint, top string) (lines []string) {
	for line := range strings.Lines(fingerprint) {
		if strings.HasPrefix(line, `"/`+top+"/") {
			lines = append(lines, strings.Join(slices.DeleteFunc(strings.Fields(line), func(f string) bool { return len(f) == 19 && f[0] == '1' }), " "))
		}
	}
	return lines
}

func TestRandomChangesAreReversed(t *testing.T) {
	rounds, _ := strconv.Atoi(os.Getenv("UHOH_TEST_ROUNDS"))
	first, _ := strconv.Atoi(os.Getenv("UHOH_TEST_SEED"))
	for round := range max(rounds, 6) {
		seed := uint64(max(first, 1) + round)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			p := newProject(t, `mkdir agent person`)
			p.meddle(r, "agent", 60)
			start, intact := p.point()

			p.meddle(r, "agent", 25)
			events := p.Look(recovery.Look{})
			p.meddle(r, "person", 30)
			later := p.fingerprint()
			r.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
			for _, e := range events {
				p.Apply(p.Reversal(e))
			}
			for top, want := range map[string]string{"agent": intact, "person": later} {
				if got := below(p.fingerprint(), top); !slices.Equal(got, below(want, top)) {
					t.Fatalf("%s is\n%s\nwant\n%s", top, strings.Join(got, "\n"), strings.Join(below(want, top), "\n"))
				}
			}

			// Whatever clashes, a recovery can be taken back exactly.
			p.meddle(r, "agent", 25)
			for i, e := range events {
				before := p.fingerprint()
				result, err := p.TryApply(with(p.Reversal(e), []recovery.Policy{recovery.Skip, recovery.Overwrite}[(i+round)%2]))
				if p.check(err); result.Event != nil {
					p.Apply(p.Reversal(*result.Event))
				}
				p.Expect("after taking back a recovery", before)
			}
			p.RoundTrip(start, intact)
		})
	}
}
