package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/proofloop/proofloop/internal/run"
)

// entry is one line of a journal. Each carries the whole tally, so the last one is all that
// recovery needs; the rest is for whoever audits the bill.
type entry struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	Event   string    `json:"event"` // reserve, send, settle, refuse or recover
	Tally   run.Tally `json:"tally"`
}

// sendEvent is the one entry that no money rests on, so its call does not wait for the disk. Once
// written it outlives its process, which is enough.
const sendEvent = "send"

// journal is an attempt's write-ahead log of spend, on the worker's disk.
type journal struct{ file *os.File }

func openJournal(path string) (*journal, run.Tally, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, run.Tally{}, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, run.Tally{}, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, run.Tally{}, errors.Join(err, file.Close())
	}
	return &journal{file}, lastTally(data), nil
}

// ReadJournal gives the tally in a journal. One that does not exist has none.
func ReadJournal(path string) (run.Tally, error) {
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		err = nil
	}
	return lastTally(data), err
}

// lastTally passes over a line that a crash cut short. If it was a reservation, its call was never
// sent; if it was a settlement, the reservation before it stands.
func lastTally(journal []byte) (tally run.Tally) {
	for line := range bytes.Lines(journal) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			tally = tally.Later(e.Tally)
		}
	}
	return tally
}

func (j *journal) append(event string, tally run.Tally) error {
	line, err := json.Marshal(entry{run.Version, time.Now().UTC(), event, tally})
	if err == nil {
		_, err = fmt.Fprintf(j.file, "\n%s", line) // the newline first, to end a line that was cut short
	}
	if err == nil && event != sendEvent {
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("write the spend journal: %w", err)
	}
	return nil
}

func (j *journal) Close() error { return j.file.Close() }
