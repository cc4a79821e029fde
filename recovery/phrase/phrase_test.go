package phrase

import "testing"

func TestWord(t *testing.T) {
	for text, want := range map[string]string{"refs/heads/a-1": "refs/heads/a-1", "": "''", "a b": "'a b'", "a$b": "'a$b'", "a\n": "'a\n'", "it's": `'it'\''s'`} {
		if got := Word(text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestFew(t *testing.T) {
	for most, want := range map[int]string{1: "a and 2 more", 3: "a, b, c", 4: "a, b, c"} {
		if got := Few([]string{"a", "b", "c"}, most); got != want {
			t.Errorf("at most %d: %q, want %q", most, got, want)
		}
	}
}
