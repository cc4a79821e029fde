package sqltype

import "testing"

func TestHolds(t *testing.T) {
	const utf8 = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	for declaration, values := range map[string]map[string]Fit{
		"integer":                     {"7": Yes, "7.00": Yes, "7.5": No, "007": No, "-2147483648": Yes, "2147483648": No, "x": No},
		"tinyint(3) unsigned":         {"255": Yes, "256": No, "-1": No},
		"numeric(4,2)":                {"12.3400": Yes, "0.123": No, "123": No, "NaN": Unknown},
		"numeric":                     {"123456789.123456789": Yes},
		"character varying(3)":        {"🦆🦆🦆": Yes, "abcd": No},
		"character varying(3)[]":      {"{a}": Unknown},
		"text":                        {"anything": Yes},
		"enum('a','it''s')" + utf8:    {"it's": Yes, "c": No},
		"date":                        {"2020-01-02 00:00:00": Yes, "2020-01-02 12:00:00": No, "2020-01-02 00:00:00.5": No},
		"timestamp without time zone": {"2020-01-02 03:04:05.678+00": Yes},
		"datetime":                    {"2020-01-02 03:04:05.000": Yes, "2020-01-02 03:04:05.678": No},
		"text.odd":                    {"a": Unknown},
		"varchar(9) CHARACTER SET latin1 COLLATE latin1_bin": {"abc": Yes, "🦆": Unknown},
	} {
		for value, want := range values {
			if got := Holds(declaration, value); got != want {
				t.Errorf("%s, %q: got %d, want %d", declaration, value, got, want)
			}
		}
	}
}

func TestIsDefault(t *testing.T) {
	for definition, value := range map[string]string{
		"ALTER TABLE t ALTER COLUMN c SET DEFAULT 'it''s'::text": "it's", "c int NOT NULL DEFAULT '3'": "3", "c numeric default -1.5": "-1.50",
		"c bool DEFAULT false": "f", "c text DEFAULT ('')": "",
	} {
		if !IsDefault(definition, value) || IsDefault(definition, "other") {
			t.Errorf("%s: want %q alone", definition, value)
		}
	}
	if IsDefault("c timestamp DEFAULT now()", "") {
		t.Error("an expression is no literal")
	}
}
