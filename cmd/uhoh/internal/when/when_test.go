package when

import (
	"errors"
	"testing"
	"time"

	"uhoh/recovery"
)

var now = time.Date(2026, 3, 15, 12, 0, 0, 0, time.FixedZone("", 2*3600))

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01T10:30:00Z":          "2026-03-01T10:30:00Z",
		"2026-03-01t10:30:00.25z":       "2026-03-01T10:30:00.25Z",
		"2026-03-01T10:30:00-05:00":     "2026-03-01T15:30:00Z",
		"2026-03-01 10:30:00.123456+01": "2026-03-01T09:30:00.123456Z",
		"2026-03-01T10:30:00":           "2026-03-01T08:30:00Z",
		" 2026-03-01 10:30 ":            "2026-03-01T08:30:00Z",
		"2026-03-01":                    "2026-02-28T22:00:00Z",
		"10m":                           "2026-03-15T09:50:00Z",
		"1h 30m ago":                    "2026-03-15T08:30:00Z",
		"2d12h":                         "2026-03-12T22:00:00Z",
		"1w":                            "2026-03-08T10:00:00Z",
	} {
		if got, err := Parse(text, now); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q: got %v and error %v, want %s", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "ago", "10", "-5m", "1d-5h", "03/01/2026", "2026-02-30", "9999w2562047h"} {
		if got, err := Parse(text, now); !errors.Is(err, recovery.ErrUsage) || recovery.Hint(err) == "" {
			t.Errorf("%q: got %v and error %v", text, got, err)
		}
	}
}
