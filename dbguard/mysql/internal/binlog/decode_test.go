package binlog

import (
	"encoding/hex"
	"errors"
	"testing"
)

// What real servers send is tested in package mysql. These hold that no damage makes a decoder panic or hang.

func FuzzRows(f *testing.F) {
	types := []byte{byte(TypeDecimal), byte(TypeDatetime), byte(TypeTime), byte(TypeChar), byte(TypeJSON)}
	f.Add(types, []byte{4, 2, 3, 1, byte(TypeChar), 9, 1}, []byte("\x01\x00\x00\x00\x00\x00\x00\x00\x05\x1f\x00\x81\x32\x99\x00\x00\x00\x00\x00\x01\x80\x00\x00\x00\x01a\x02\x04\x01"))
	f.Add([]byte{byte(TypeLong)}, []byte{}, []byte("\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00"))
	f.Fuzz(func(t *testing.T, types, details, body []byte) {
		columns, err := (&TableMap{types: types, details: details}).Columns()
		event, bad := new(decoder).decode(header{kind: typeOldWriteRows}, body)
		if err == nil && bad == nil {
			err = event.(*Rows).Each(columns, func(values [][]byte) (err error) {
				for i, c := range columns {
					switch {
					case values[i] == nil || err != nil:
					case c.Type == TypeDecimal:
						c.AppendDecimal(nil, values[i])
					case c.Type == TypeJSON:
						_, err = AppendJSON(nil, values[i])
					case c.Type == TypeDate || wholeSeconds[c.Type] > 0:
						c.AppendTime(nil, values[i])
					}
				}
				return err
			})
		}
		if err = errors.Join(err, bad); err != nil && !errors.Is(err, ErrMalformed) {
			t.Error(err)
		}
	})
}

func FuzzEvent(f *testing.F) {
	for kind := range 256 {
		f.Add(byte(kind), []byte("\x01\x00\x00\x00\x00\x00\x00\x00\xfe\xff\xff\xff\xff\xff\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		if _, err := new(decoder).decode(header{kind: eventType(kind)}, body); err != nil && !errors.Is(err, ErrMalformed) {
			t.Error(err)
		}
	})
}

func TestDamagedJSONIsRefused(t *testing.T) {
	for name, document := range map[string]string{
		"an array that holds itself": "0201000700020000",
		"a key past the end":         "0001000b00ff000100040000",
		"a string that is cut short": "0c0561",
		"an unknown type":            "0e00",
	} {
		data, err := hex.DecodeString(document)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := AppendJSON(nil, data); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s gives %q, %v", name, text, err)
		}
	}
}
