package effort

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/run"
)

// The least and the most hours that one change can have taken, by a model's word or by a record.
const (
	LeastHours = 0.01
	MostHours  = 1000
)

// ReadReply reads the JSON with which a model's words end. JSON elsewhere in them may be quoted from the change.
// It keeps only numbers, so no word of a model's reaches a receipt.
func ReadReply(words string) (*run.Hours, error) {
	words = strings.TrimRight(words, "` \t\r\n")
	var h run.Hours
	if start := strings.LastIndexByte(words, '{'); start < 0 || json.Unmarshal([]byte(words[start:]), &h) != nil {
		return nil, errors.New("its reply does not end with a JSON object of numbers")
	}
	if h.Low < LeastHours || h.Likely < h.Low || h.High < h.Likely || h.High > MostHours {
		return nil, fmt.Errorf("its reply does not give low, hours and high in that order of size, from %v to %d", LeastHours, MostHours)
	}
	return &run.Hours{Likely: Round(h.Likely), Low: Round(h.Low), High: Round(h.High)}, nil
}
