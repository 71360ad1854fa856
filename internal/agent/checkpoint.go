package agent

import (
	"context"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Checkpoint is an attempt as far as it has got. Any worker can go on from it.
type Checkpoint struct {
	Version int    `json:"version"`
	Sandbox string `json:"sandbox"`        // where it was working; empty before it began
	Rung    int    `json:"rung,omitempty"` // from 1
	Transcript
	// Work is the tree as last saved, and once Done, all that the attempt gave.
	Work run.Work `json:"work"`
	Done bool     `json:"done"`
}

// LoadCheckpoint reads an attempt's checkpoint. One that has not begun has an empty one.
func LoadCheckpoint(ctx context.Context, s *store.Store, id string, n int) (Checkpoint, error) {
	c := Checkpoint{Version: run.Version}
	err := s.LoadIfSaved(ctx, run.CheckpointRecord(id, n), &c)
	return c, err
}

// LoadConversation reads the files in which an attempt's agent kept its conversation, if it did.
func LoadConversation(ctx context.Context, s *store.Store, id string, n int) (files tree.Files, err error) {
	err = s.LoadIfSaved(ctx, run.ConversationRecord(id, n), &files)
	return files, err
}
