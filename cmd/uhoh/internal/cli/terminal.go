package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"

	"uhoh/cmd/uhoh/internal/app"
)

type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// terminal prints. Names and values come from the user's database, so nothing
// reaches the screen that could move the cursor or forge a line.
type terminal struct {
	out, err io.Writer
	coloured bool

	// Progress is one line on standard error, redrawn in place.
	interactive bool
	drawn       bool
	lastDraw    time.Time
	rowsRead    int64
}

func newTerminal(out, err *os.File) *terminal {
	capable := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	return &terminal{out: out, err: err, coloured: capable(out) && os.Getenv("NO_COLOR") == "", interactive: capable(err), lastDraw: time.Now()}
}

// steers reports whether r is a control character, or one that reorders text.
func steers(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

// harmless spells out the characters that could steer a terminal.
func harmless(text string) string {
	var b strings.Builder
	for _, r := range text {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (t *terminal) line(format string, args ...any) { t.paint(plain, format, args...) }

func (t *terminal) paint(c colour, format string, args ...any) {
	t.clearProgress()
	text := harmless(fmt.Sprintf(format, args...))
	if t.coloured && c != plain {
		text = "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(t.out, text)
}

// complain writes to standard error, which keeps JSON output clean.
func (t *terminal) complain(message string) {
	t.clearProgress()
	fmt.Fprintln(t.err, harmless(message))
}

func (t *terminal) printJSON(value any) error {
	t.clearProgress()
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder escapes only the control characters below a space.
	for _, r := range encoded.String() {
		if r > ' ' && steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(t.out, escaped.String())
	return err
}

// row is a line of a table.
type row struct {
	colour colour
	cells  []string
}

func (t *terminal) table(rows []row) {
	var laidOut strings.Builder
	w := tabwriter.NewWriter(&laidOut, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		for i, cell := range r.cells {
			r.cells[i] = harmless(cell)
		}
		fmt.Fprintln(w, strings.Join(r.cells, "\t"))
	}
	_ = w.Flush() // it writes to memory
	for i, text := range strings.Split(laidOut.String(), "\n")[:len(rows)] {
		t.paint(rows[i].colour, "%s", strings.TrimRight(text, " "))
	}
}

func (t *terminal) progress(table string, rows int64) {
	if !t.interactive {
		return
	}
	if t.rowsRead += rows; time.Since(t.lastDraw) > 200*time.Millisecond {
		fmt.Fprintf(t.err, "\r\x1b[KReading %.40s: %s so far", harmless(table), app.Count(t.rowsRead, "row"))
		t.drawn, t.lastDraw = true, time.Now()
	}
}

func (t *terminal) clearProgress() {
	if t.drawn {
		fmt.Fprint(t.err, "\r\x1b[K")
		t.drawn = false
	}
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// word quotes text for a command that the user may paste into a shell.
func word(text string) string {
	if shellSafe.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
