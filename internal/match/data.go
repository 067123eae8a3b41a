package match

import (
	"bytes"
	"errors"

	"github.com/hookline/hookline/internal/rawjson"
)

// MaxDepth is how deeply objects and arrays may nest in an event's data. The
// data object itself is the first level.
const MaxDepth = 100

// CheckData reports an error unless data is a UTF-8 JSON object at most
// [MaxDepth] levels deep. The error counts bytes from 1 and never quotes data.
func CheckData(data []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return errors.New(`not a JSON object: data must look like {"id": 1}`)
	}
	if fault := rawjson.Check(data, MaxDepth); fault != nil {
		return errors.New(fault.String())
	}
	return nil
}
