package snowmint

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// An ID is a string in JSON, where JavaScript would round a number. To database/sql it is an int64,
// and so a bigint.
type ID int64

// MarshalText writes the ID in decimal.
func (id ID) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(id), 10), nil }

// UnmarshalText reads an ID in decimal.
func (id *ID) UnmarshalText(text []byte) error {
	number, err := strconv.ParseUint(string(text), 10, 63)
	if err != nil {
		return fmt.Errorf("%w: %.40q is not a whole number from 0 to 2^63 - 1", ErrInvalidID, text)
	}
	*id = ID(number)
	return nil
}

// UnmarshalJSON reads a string or a whole number. Null changes nothing.
func (id *ID) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = []byte(text)
	}
	return id.UnmarshalText(data)
}
