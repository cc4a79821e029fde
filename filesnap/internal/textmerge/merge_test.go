package textmerge

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A default only: the command line is parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestMerge(t *testing.T) {
	const clash = "(clash)"
	// A space stands for a line feed.
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"separate lines":           {"a b c ", "A b c ", "a b C ", "A b C "},
		"only ours":                {"a ", "", "a ", ""},
		"already done":             {"a b c d e ", "A b c d e ", "A b c d E ", "A b c d E "},
		"partly done":              {"a b c d e ", "A b C d e ", "A b c d E ", "A b C d E "},
		"CRLF, Latin-1, open end":  {"a\r b\r c", "\xe9\r b\r c", "a\r b\r C", "\xe9\r b\r C"},
		"final line feed removed":  {"a b c ", "a b c", "A b c ", "A b c"},
		"appended after open end":  {"a b ", "a b", "a b c ", clash},
		"same line":                {"a b c ", "a B c ", "a X c ", clash},
		"neighbouring lines":       {"a b ", "A b ", "a B ", clash},
		"same place":               {"a b ", "a x b ", "a y b ", clash},
		"both from nothing":        {"", "x ", "y ", clash},
		"edit in deleted lines":    {"a b c d e ", "a e ", "a b C d e ", clash},
		"line endings converted":   {"a b c ", "A b c ", "a\r b\r c\r ", clash},
		"which repeat is unclear":  {"a x x x x b ", "a x x x b ", "a X x x x b ", clash},
		"repeat removed once":      {"a b x x x c ", "a b x x c ", "A b x x c ", "A b x x c "},
		"put back somewhere else":  {"a b c d ", "a x b c d ", "a b c x d ", clash},
		"removed line was moved":   {"a x b c d ", "a b c d ", "a b c d x ", clash},
		"binary":                   {"a b \x00", "A b \x00", "a b \x00", clash},
		"only theirs turns binary": {"a b c ", "A b c ", "a b \x00", clash},
	} {
		text := func(s string) []byte { return []byte(strings.ReplaceAll(s, " ", "\n")) }
		merged, ok := Merge(text(c.base), text(c.ours), text(c.theirs))
		if ok != (c.want != clash) || ok && !bytes.Equal(merged, text(c.want)) {
			t.Errorf("%s: got %q, %v; want %q", name, merged, ok, c.want)
		}
	}
}

func join(lines []string) []byte { return []byte(strings.Join(lines, "")) }

// edited replaces a few short runs of base.
func edited(t *rapid.T, base []string, newLine *rapid.Generator[string]) []string {
	lines := slices.Clone(base)
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		// Rapid favours small numbers, which would put both sides' edits at the top.
		start := int(rapid.Uint32().Draw(t, "start")*2654435761>>8) % (len(lines) + 1)
		end := min(len(lines), start+rapid.IntRange(0, 2).Draw(t, "removed"))
		lines = slices.Replace(lines, start, end, rapid.SliceOfN(newLine, 0, 2).Draw(t, "added")...)
	}
	return lines
}

func TestAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	merges := 0
	rapid.Check(t, func(t *rapid.T) {
		distinct := 0
		fresh := rapid.Map(rapid.SampledFrom([]string{"\n", "\r\n"}), func(ending string) string {
			distinct++
			return fmt.Sprint("line ", distinct, ending)
		})
		repeats := rapid.Bool().Draw(t, "repeats")
		newLine := fresh
		if repeats {
			newLine = rapid.OneOf(fresh, fresh, rapid.SampledFrom([]string{"\n", "}\n"}))
		}
		base := rapid.SliceOfN(newLine, 20, 40).Draw(t, "base")
		texts := map[string][]byte{"base": join(base), "ours": join(edited(t, base, newLine)), "theirs": join(edited(t, base, newLine))}
		for name, text := range texts {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		want, err := git.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 127) {
			t.Fatal(err)
		}
		merged, ok := Merge(texts["base"], texts["ours"], texts["theirs"])
		// Among repeated lines two diffs can differ, and so can what they call a clash.
		if ok && err == nil && !bytes.Equal(merged, want) || !repeats && ok != (err == nil) {
			t.Fatalf("%q\ngot %q, %v\ngit %q, %v", texts, merged, ok, want, err)
		}
		if ok && err == nil {
			merges++
		}
	})
	if merges < 20 {
		t.Errorf("only %d merges were compared", merges)
	}
}

func TestRepetitiveTextTakesEachChangeOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		newLine := rapid.SampledFrom([]string{"a\n", "b\n", "\n", "c\n", "d\n", "e\n", "f\n"})
		lines := rapid.SliceOfN(newLine, 5, 30).Draw(t, "base")
		for range 20 {
			base, ours, theirs := join(lines), join(edited(t, lines, newLine)), join(edited(t, lines, newLine))
			merged, ok := Merge(base, ours, theirs)
			if !ok {
				continue
			}
			if again, ok := Merge(base, ours, merged); ok && !bytes.Equal(again, merged) {
				t.Fatalf("%q became %q", merged, again)
			}
		}
	})
}

func numbered(lines int) []byte {
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "%049d\n", i)
	}
	return text
}

func TestLargeText(t *testing.T) {
	middle := numbered(100_000)
	around := func(first, last string) []byte { return slices.Concat([]byte(first), middle, []byte(last)) }
	if merged, ok := Merge(around("a\n", "b"), around("A\n", "b"), around("a\n", "B")); !ok || !bytes.Equal(merged, around("A\n", "B")) {
		t.Error("distant edits were not merged")
	}
	middle = bytes.Repeat([]byte("\n"), maxLines)
	if _, ok := Merge(around("a\n", "b"), around("A\n", "b"), around("a\n", "B")); ok {
		t.Error("the limit on lines does not hold")
	}
}

func TestDiffGivesUpOnQuadraticInput(t *testing.T) {
	// Each pass finds one unique line, whose removal makes the next one unique.
	var base, side []line
	const count = 20_000
	for i := range line(count) {
		base, side = append(base, i+1, i, count+1), append(side, i, count+2)
	}
	if _, ok := newDiffer(count+3).diff(base, side); ok {
		t.Error("the budget was not reached")
	}
}

func BenchmarkMerge50MB(b *testing.B) {
	base := numbered(1_000_000)
	ours := bytes.ReplaceAll(base, []byte("10\n"), []byte("ours\n"))
	theirs := bytes.ReplaceAll(base, []byte("50\n"), []byte("theirs\n"))
	for b.Loop() {
		if _, ok := Merge(base, ours, theirs); !ok {
			b.Fatal("clash")
		}
	}
}
