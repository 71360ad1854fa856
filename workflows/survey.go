package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/sandbox"
)

// SurveyInput names a stored inquiry.
type SurveyInput = store.Digest

// Survey asks a worker of a fleet about its keys and an image, for a machine that plans a run and has neither.
func Survey(ctx workflow.Context, inquiry SurveyInput) (image *sandbox.Image, err error) {
	err = workflow.ExecuteActivity(clerical(ctx, "survey a worker"), do.Survey, inquiry).Get(ctx, &image)
	return image, err
}
