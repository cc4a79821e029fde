package ignore

import (
	"fmt"
	"strings"
	"testing"
)

func rulesOf(content string) *Rules { return (*Rules)(nil).With("", []byte(content)) }

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		file, path string
		isDir      bool
		want       Verdict
	}{
		{"", "a", false, Unmatched},
		{"*.log\n!keep.log", "x/a.log", false, Ignored},
		{"*.log\n!keep.log", "x/keep.log", false, Included},
		{"build/", "build", false, Unmatched},
		{"build/", "x/build", true, Ignored},
		{"build/", "build/a", false, Unmatched},
		{"\xef\xbb\xbfa\r\nb\r\n", "a", false, Ignored},
		{"a/**", "a", true, Unmatched},
		{"caf\xe9", "caf\xe9", false, Ignored},
		{"caf?", "café", false, Unmatched},
		{"*", "", true, Unmatched},
		// Stars that follow other text are ordinary stars, as gitignore(5) says.
		{"a**/b", "ax/b", false, Ignored},
		{"a**/b", "a/x/b", false, Unmatched},
		// With backtracking these would not end.
		{strings.Repeat("*a", 60) + "*b*", strings.Repeat("a", 250), false, Unmatched},
		{strings.Repeat("**/a/", 60) + "b*", strings.Repeat("a/", 250) + "a", false, Unmatched},
	} {
		if got := rulesOf(c.file).Match(c.path, c.isDir); got != c.want {
			t.Errorf("%q on %q: got %d, want %d", c.file, c.path, got, c.want)
		}
	}
}

func TestWithLeavesTheOriginalAndOtherFoldersAlone(t *testing.T) {
	outer := rulesOf("*.log")
	inner := outer.With("a", []byte("!*.log"))
	if inner.Match("a/x.log", false) != Included || inner.Match("ab/x.log", false) != Ignored || outer.Match("a/x.log", false) != Ignored {
		t.Error("a nested file reached beyond its folder")
	}
}

func TestIncludesBelow(t *testing.T) {
	rules := rulesOf("!node_modules/patched/\n!*.keep\ndist/x\n!pkg/*/build/out\n!vendor/**/LICENSE").With("deep/er", []byte("!/x"))
	for dir, want := range map[string]bool{
		"": true, "node_modules": true, "node_modules/patched": false, "node_modules/other": false, "x/node_modules": false,
		"dist": false, "pkg/a/build": true, "pkg/a/dist": false, "vendor/a/b": true, "deep": true, "deep/er": true, "deep/er/x": false, "dee": false,
	} {
		if got := rules.IncludesBelow(dir); got != want {
			t.Errorf("%q: got %v", dir, got)
		}
	}
	if (*Rules)(nil).IncludesBelow("a") {
		t.Error("no rules include something")
	}
}

func TestDecode(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-16LE": "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "UTF-16BE": "\xfe\xff\x00a\x00\n\x00\xe9",
		"CR": "a\ré\r", "CR, then a final LF": "a\ré\n", "CRLF": "a\r\né\r\n", "BOM": "\xef\xbb\xbfa\né",
	} {
		rules := rulesOf(string(Decode([]byte(content))))
		if rules.Match("a", false) != Ignored || rules.Match("é", false) != Ignored {
			t.Errorf("%s was misread", name)
		}
	}
	if names := "caf\xe9\nIcon\r\r\n"; string(Decode([]byte(names))) != names {
		t.Error("bytes of names were changed")
	}
}

func BenchmarkMatch(b *testing.B) {
	var file strings.Builder
	for i := range 50 {
		fmt.Fprintf(&file, "*.ext%c\nname%d/\n/docs/**/out%d\n.cache%d*\n", 'a'+i%26, i, i, i)
	}
	rules := rulesOf(file.String())
	for b.Loop() {
		rules.Match("src/internal/server/handler_test.go", false)
	}
}
