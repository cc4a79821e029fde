package postgres

import (
	"strings"
	"testing"

	"uhoh/schemas"
)

func TestRestate(t *testing.T) {
	for printed, want := range map[string]string{
		"CHECK ((((a >= 1) AND (a <= 5)) AND b))":                           "CHECK (((a BETWEEN 1 AND 5) AND b))",
		"(((((a)::int >= f('x)')) AND ((a)::int <= (b + 1))) AND (c > 0)))": "((((a)::int BETWEEN f('x)') AND (b + 1)) AND (c > 0)))",
		"((s)::text = ANY ((ARRAY['it''s'::character varying])::text[]))":   "((s)::text = ANY (ARRAY['it''s'::character varying]))",
		"(((a >= 1) AND (b <= 5)) AND c)":                                   "",
		"(((a >= 1) AND (a <= 5)) OR c)":                                    "",
		"IS '(((a >= 1) AND (a <= 5)) AND b)'":                              "",
		"IS 'ANY ((ARRAY[''a''::character varying])::text[])'":              "",
	} {
		if want == "" {
			want = printed
		}
		if got := restate(&schemas.Object{Definition: printed}); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", printed, got, want)
		}
	}
}

func FuzzRestoreBetween(f *testing.F) {
	f.Add("((((a >= 1) AND (a <= ')')) AND b))")
	f.Fuzz(func(t *testing.T, sql string) {
		if got := restoreBetween(sql); got != sql && !strings.Contains(got, " BETWEEN ") {
			t.Errorf("%q became %q", sql, got)
		}
	})
}
