package testenv

import "testing"

func TestWithoutSpooledKeepsOtherRows(t *testing.T) {
	const head, tail = "COPY _uhoh.spool (lsn) FROM stdin;\n", "\\.\n\nCOPY public.t (id) FROM stdin;\n7\n\\.\n"
	if got := WithoutSpooled(head + "1\n2\n" + tail); got != head+tail {
		t.Errorf("got %q, want %q", got, head+tail)
	}
}
