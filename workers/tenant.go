package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/contrib/envconfig"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
)

const namespaceEnv = "TEMPORAL_NAMESPACE"

// ChooseTenant gives the tenant that Temporal's standard settings name. It holds this process and those that it
// starts to that one, since a profile that is edited meanwhile would part a run's workflow from its store.
func ChooseTenant() (home.Tenant, error) {
	profile, err := readProfile()
	if err != nil {
		return "", err
	}
	tenant, err := home.ParseTenant(profile.Namespace)
	if err != nil {
		return "", err
	}
	return tenant, os.Setenv(namespaceEnv, string(tenant))
}

func readProfile() (envconfig.ClientConfigProfile, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{})
	if err != nil {
		return profile, fault.BadInput("read Temporal's settings: %w", err)
	}
	return profile, nil
}

// settle makes the tenant's namespace on the embedded server, unless that has been done. A cluster's are for its
// operator to make.
func (c *Client) settle(ctx context.Context) error {
	const patience = 30 * time.Second // the server remembers for a moment that it had no such namespace
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done, err := localserver.Server{Home: c.home}.Administer(ctx)
	if err != nil {
		return err
	}
	defer done()
	_, err = c.temporal.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: c.namespace, WorkflowExecutionRetentionPeriod: durationpb.New(localserver.Retention),
	})
	if _, exists := errors.AsType[*serviceerror.NamespaceAlreadyExists](err); err != nil && !exists {
		return fmt.Errorf("make the namespace %s: %w", c.namespace, err)
	}
	for {
		// Asking for any workflow shows whether the service that holds them knows of the namespace yet.
		_, err := c.temporal.DescribeWorkflowExecution(ctx, ".none", "")
		if err = unlessGone(err); err == nil && c.index(ctx) {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for the namespace %s: %w", c.namespace, cmp.Or(err, ctx.Err()))
		case <-time.After(watchInterval / 10):
		}
	}
}
