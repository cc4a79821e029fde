package mysql

import "testing"

func TestMessagesLoseTheirValues(t *testing.T) {
	for _, c := range []struct {
		code          uint16
		message, want string
	}{
		{1062, "Duplicate entry 'it's for key 'x' me' for key 't.u'", "Duplicate entry for key 't.u'"},
		{1366, "Incorrect integer value: 'secret' for column `d`.`t`.`n` at row 2", "Incorrect integer value for column `d`.`t`.`n` at row 2"},
		{1292, "Truncated incorrect DOUBLE value: 'secret'", "Truncated incorrect DOUBLE value"},
		{3140, `Invalid JSON text: "secret" at position 0`, "Invalid JSON text"},
		{1526, "Table has no partition for value 4711", "the table has no partition for a row"},
		{1064, "You have an error near 'secret'", "the server cannot parse the statement"},
		{1406, "Data too long for column 'name' at row 1", "Data too long for column 'name' at row 1"},
	} {
		if got := withoutValues(c.code, c.message); got != c.want {
			t.Errorf("%q becomes %q, want %q", c.message, got, c.want)
		}
	}
}
