package results

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/proofloop/proofloop/internal/text"
)

// Difference is a value in a file that does not follow from the file's facts. Its words are safe
// for a terminal.
type Difference struct {
	Path       string `json:"path"` // such as summary[0].overall.pass_rate.count
	Written    string `json:"written"`
	Recomputed string `json:"recomputed"`
}

// Verify works out a file's hashes and figures again, and lists those that it has otherwise. It
// finds edits and damage. It is no signature: whoever can edit a file can seal it again.
func Verify(path string) ([]Difference, error) {
	f, data, err := read(path)
	if err != nil {
		return nil, err
	}
	var written map[string]any
	if err := json.Unmarshal(data, &written); err != nil { // a number that no float can hold
		return []Difference{{"the file", text.Line(err.Error(), 200), "numbers"}}, nil
	}
	sealed, found := Seal(f.Facts), differences{}
	for _, part := range []any{sealed.Hashes, sealed.Figures} {
		recomputed, _ := plain(part).(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(recomputed)) {
			found.compare(key, member(written, key), recomputed[key])
		}
	}
	return found, nil
}

type differences []Difference

// absent stands for a key that an object does not have, which is not the same as null.
type absent struct{}

func member(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

func (d *differences) compare(path string, written, recomputed any) {
	switch want := recomputed.(type) {
	case map[string]any:
		if got, ok := written.(map[string]any); ok {
			both := maps.Clone(want)
			maps.Copy(both, got)
			for _, key := range slices.Sorted(maps.Keys(both)) {
				d.compare(path+"."+key, member(got, key), member(want, key))
			}
			return
		}
	case []any:
		if got, ok := written.([]any); ok && len(got) == len(want) {
			for i := range want {
				d.compare(fmt.Sprintf("%s[%d]", path, i), got[i], want[i])
			}
			return
		}
	case float64: // processors differ in the last digits of a logarithm
		if got, ok := written.(float64); ok && math.Abs(got-want) <= 1e-12+1e-10*math.Abs(want) {
			return
		}
	}
	if !reflect.DeepEqual(written, recomputed) {
		*d = append(*d, Difference{text.Line(path, 200), brief(written), brief(recomputed)})
	}
}

func brief(value any) string {
	switch v := value.(type) {
	case absent:
		return "absent"
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case map[string]any:
		return "an object"
	case string:
		return text.Line(v, 200)
	}
	data, _ := json.Marshal(value)
	return string(data)
}
