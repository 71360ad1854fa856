package receipt

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	predicateType = "https://github.com/proofloop/proofloop/receipt/v1"
	gitTree       = string(intoto.AlgorithmGitTree)
)

var byteOrderMark = []byte("\uFEFF")

// ErrInvalid means that a file is not a receipt as the key signed it.
var ErrInvalid = errors.New("the receipt is invalid")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// sign gives a receipt's file. The same receipt and key give the same bytes.
func (r *Receipt) sign(ctx context.Context, key signer) ([]byte, error) {
	payload, err := r.statement()
	if err != nil {
		return nil, fmt.Errorf("write the statement: %w", err)
	}
	envelopes, err := dsse.NewEnvelopeSigner(key)
	if err != nil {
		return nil, err
	}
	envelope, err := envelopes.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(envelope, "", "  ")
	return append(data, '\n'), err
}

func (r *Receipt) statement() ([]byte, error) {
	name := "candidate"
	if r.Tree.V == "" {
		name = "base"
	}
	statement := &intoto.Statement{
		Type: intoto.StatementTypeUri, PredicateType: predicateType, Predicate: &structpb.Struct{},
		Subject: []*intoto.ResourceDescriptor{{Name: name, Digest: map[string]string{gitTree: r.Subject()}}},
	}
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(statement.Predicate.UnmarshalJSON(data), statement.Validate()); err != nil {
		return nil, err
	}
	if data, err = protojson.Marshal(statement); err != nil {
		return nil, err
	}
	return compact(data) // protojson varies its spacing from build to build
}

// Verify reads a receipt's file if key signed exactly that, and otherwise returns ErrInvalid.
func Verify(ctx context.Context, data []byte, key Key) (*Receipt, error) {
	envelope, err := parseEnvelope(data)
	if err != nil {
		return nil, err
	}
	if named := envelope.Signatures[0].KeyID; named != key.ID {
		return nil, invalid("it names the key %q, and was checked against %s", text.Line(named, 60), key.ID)
	}
	envelopes, err := dsse.NewEnvelopeVerifier(verifier{key})
	if err != nil {
		return nil, err
	}
	_, payload, err := envelopes.VerifyAndDecode(ctx, envelope)
	if err != nil {
		return nil, invalid("its signature does not match its content")
	}
	return parseStatement(payload)
}

// parseEnvelope takes only the form that sign writes, spacing aside. A signature covers the payload
// alone, so without this a file could gain fields, signatures or a second payload, which another
// parser might prefer, and still be called valid.
func parseEnvelope(data []byte) (*dsse.Envelope, error) {
	var e dsse.Envelope
	data, err := compact(bytes.TrimPrefix(data, byteOrderMark))
	if err != nil || json.Unmarshal(data, &e) != nil || e.PayloadType != payloadType || len(e.Signatures) != 1 {
		return nil, invalid("it is not a DSSE envelope with one signature on an in-toto statement")
	}
	if again, _ := json.Marshal(e); !bytes.Equal(again, data) || !canonicalBase64(e.Payload) || !canonicalBase64(e.Signatures[0].Sig) {
		return nil, invalid("its envelope has been edited")
	}
	return &e, nil
}

func parseStatement(payload []byte) (*Receipt, error) {
	var statement intoto.Statement
	if protojson.Unmarshal(payload, &statement) != nil || statement.Validate() != nil || statement.PredicateType != predicateType {
		return nil, invalid("what was signed is not a proofloop receipt")
	}
	if version := statement.Predicate.Fields["version"].GetNumberValue(); version > run.Version {
		return nil, fault.Permanent("the receipt was signed by a later proofloop (format %v): upgrade to read it", version)
	}
	var r Receipt
	data, err := statement.Predicate.MarshalJSON()
	if err != nil || json.Unmarshal(data, &r) != nil {
		return nil, invalid("its predicate cannot be read")
	}
	if len(statement.Subject) != 1 || statement.Subject[0].Digest[gitTree] != r.Subject() {
		return nil, invalid("its subject is not the tree that its evidence is about")
	}
	if err := r.checkEvidence(); err != nil {
		return nil, invalid("%v", err)
	}
	return &r, nil
}

func canonicalBase64(s string) bool {
	decoded, err := base64.StdEncoding.DecodeString(s)
	return err == nil && base64.StdEncoding.EncodeToString(decoded) == s
}

func compact(data []byte) ([]byte, error) {
	var out bytes.Buffer
	err := json.Compact(&out, data)
	return out.Bytes(), err
}
