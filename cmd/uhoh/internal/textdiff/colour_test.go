package textdiff

import (
	"regexp"
	"strings"
	"testing"
)

var (
	styles   = regexp.MustCompile("\x1b\\[[0-9;]*m")
	spellOut = strings.NewReplacer("\x1b", `\e`, "\r", `\r`, "\n", `\n`, "\t", `\t`).Replace
)

func styled(style, text string) string { return "\x1b[" + style + "m" + text + "\x1b[0m" }

func coloured(path, before, after string) string {
	patch, _ := Unified(path, path, []byte(before), []byte(after))
	return Colour(path, patch, spellOut)
}

func expectParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func TestDiffColours(t *testing.T) {
	expectParts(t, coloured("notes", "same\n-- if\n", "same\n\tif\n"),
		styled(bold, "--- notes")+"\n", styled(cyan, "@@ -1,2 +1,2 @@")+"\n same\n", styled(red, "--- if")+"\n", styled(green, "+\tif")+"\n")
}

func TestSyntaxColours(t *testing.T) {
	expectParts(t, coloured("src/a.go", "/*\nold\n*/\n", "/*\nif\n*/\nreturn iffy, \"if\", 42\n"),
		styled(faint+";"+red, "old"), styled(faint+";"+green, "if"), styled(magenta, "return"), styled(green, " iffy, "), styled(yellow, `"if"`), styled(cyan, "42"))
	expectParts(t, coloured("A.SQL", "", "Drop table users\n"), styled(magenta, "Drop"))
	expectParts(t, coloured(".env.local", "", "KEY=1\n"), styled(blue, "KEY"))
	expectParts(t, coloured("Dockerfile", "", "FROM scratch\n"), styled(magenta, "FROM"))
}

func TestColourChangesNoTextAndLetsNoEscapeThrough(t *testing.T) {
	const awkward = "x = 42\n\"\x1b[31m\" // \x1b[2J\r\n\t'é\n\ncaf\xe9\n# \x1b]0;x\n/* `open"
	for _, l := range languages {
		name := "\x1b[1m/" + strings.Fields(l.files)[0]
		patch, _ := Unified("a", "b", []byte("\n"+strings.Repeat("long ", maxSyntaxLine)+"\n"), []byte(awkward))
		got := Colour(name, "\x1b[1m\n"+patch, spellOut)
		if want := strings.NewReplacer("\x1b", `\e`, "\r", `\r`).Replace("\x1b[1m\n" + patch); styles.ReplaceAllString(got, "") != want {
			t.Errorf("%s: %.300q", l.files, got)
		}
		expectParts(t, got, styled(cyan, "42"))
	}
}

func TestLargePatchKeepsItsDiffColours(t *testing.T) {
	line := "// " + strings.Repeat("x", 1000) + "\n"
	got := coloured("a.go", "", "return\n"+strings.Repeat(line, syntaxBudget/len(line)+1)+"return\n")
	expectParts(t, got, styled(magenta, "return"), styled(green, "+return"))
}

func BenchmarkColour(b *testing.B) {
	for name, line := range map[string]string{"code": "\tif err := run(ctx, \"x\", 42); err != nil { // why\n", "open quotes": `"` + strings.Repeat(`\"`, 1000) + "\n"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				coloured("a.go", "", strings.Repeat(line, syntaxBudget/len(line)))
			}
		})
	}
}
