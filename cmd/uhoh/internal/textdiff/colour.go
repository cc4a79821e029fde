package textdiff

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
)

// ANSI styles. They name the terminal's own colours, which suit its background.
const (
	plain   = ""
	bold    = "1"
	faint   = "2"
	red     = "31"
	green   = "32"
	yellow  = "33"
	blue    = "34"
	magenta = "35"
	cyan    = "36"
)

// Beyond these sizes a patch has diff colours only, since lexing is slow.
const (
	syntaxBudget  = 64 << 10
	maxSyntaxLine = 2 << 10
)

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`) })

// Colour adds ANSI colours to the patch of one file: for the diff, and for the
// syntax of path's language. All text but line feeds and tabs goes through harmless.
func Colour(path, patch string, harmless func(string) string) string {
	p := painter{lexer: lexerFor(path), harmless: harmless, budget: syntaxBudget}
	var hunk []string
	inHunk := false
	for line := range strings.Lines(patch) {
		if inHunk && strings.IndexByte(` +-\`, line[0]) >= 0 {
			hunk = append(hunk, line)
			continue
		}
		p.hunk(hunk)
		if hunk, inHunk = hunk[:0], hunkHeader().MatchString(line); inHunk {
			p.write(cyan, line)
		} else {
			p.write(bold, line)
		}
	}
	p.hunk(hunk)
	return p.out.String()
}

type painter struct {
	lexer    chroma.Lexer // nil for an unknown language
	harmless func(string) string
	budget   int
	out      strings.Builder
}

func (p *painter) hunk(lines []string) {
	// Each version is lexed as one text, so that comments and strings can span lines.
	old, new := p.tokenise(lines, '-'), p.tokenise(lines, '+')
	for i, line := range lines {
		style, tokens := plain, new[i]
		switch line[0] {
		case '-':
			style, tokens = red, old[i]
		case '+':
			style = green
		case '\\':
			style = faint
		}
		if tokens == nil {
			p.write(style, line)
			continue
		}
		p.write(style, line[:1])
		for _, token := range tokens {
			p.write(styleOf(token.Type, style), token.Value)
		}
	}
}

// tokenise returns the tokens of one version's lines, by their index in lines.
func (p *painter) tokenise(lines []string, sign byte) map[int][]chroma.Token {
	if p.lexer == nil {
		return nil
	}
	var indexes []int
	var text strings.Builder
	for i, line := range lines {
		if line[0] != sign && line[0] != ' ' || len(line) > maxSyntaxLine || !utf8.ValidString(line) {
			continue
		}
		if p.budget -= len(line); p.budget < 0 {
			break
		}
		indexes = append(indexes, i)
		text.WriteString(line[1:])
	}
	if len(indexes) == 0 {
		return nil
	}
	// The default options would turn CRLF into LF.
	tokens, err := chroma.Tokenise(p.lexer, &chroma.TokeniseOptions{State: "root"}, text.String())
	if err != nil {
		return nil
	}
	byLine := map[int][]chroma.Token{}
	for n, line := range chroma.SplitTokensIntoLines(tokens) {
		// Colour must never change what a line says.
		if n < len(indexes) && chroma.Stringify(line...) == lines[indexes[n]][1:] {
			byLine[indexes[n]] = line
		}
	}
	return byLine
}

func styleOf(token chroma.TokenType, line string) string {
	switch {
	case token.InCategory(chroma.Comment):
		return strings.TrimSuffix(faint+";"+line, ";")
	case token.InCategory(chroma.Keyword):
		return magenta
	case token.InSubCategory(chroma.LiteralString):
		return yellow
	case token.InSubCategory(chroma.LiteralNumber):
		return cyan
	case token.InCategory(chroma.Name):
		return blue
	}
	return line
}

// write takes at most one line. It ends the style before the line feed, as pagers need.
func (p *painter) write(style, text string) {
	text, endsLine := strings.CutSuffix(text, "\n")
	parts := strings.Split(text, "\t")
	for i := range parts {
		parts[i] = p.harmless(parts[i])
	}
	if text = strings.Join(parts, "\t"); text != "" && style != plain {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.out.WriteString(text)
	if endsLine {
		p.out.WriteByte('\n')
	}
}
