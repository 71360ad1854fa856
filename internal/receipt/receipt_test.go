package receipt

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000")
	m.Run()
}

var (
	baseTree, fixTree = strings.Repeat("b", 40), strings.Repeat("f", 40)
	waiver            = Waiver{Finding: "scope-1", Name: "release manager", Reason: "intended", At: time.Unix(1e9, 0).UTC()}
)

// fixture is a home with one run that needs review for a doubt.
type fixture struct {
	*testing.T
	home   home.Home
	store  *store.Store
	status *run.Status
}

func newFixture(t *testing.T) fixture {
	f := fixture{T: t, home: home.Home(t.TempDir())}
	var err error
	f.store, err = store.Open(f.home.Store())
	require.NoError(t, err)
	f.status = run.Begin(run.Submission{ID: "r", BaseTree: baseTree, Ladder: []run.Rung{{Agent: "builtin", Model: "p/m"}}, Plan: f.put(plan.Plan{
		Contract: "c0ffee", Sandbox: plan.Sandbox{Image: "python:3", ImageID: "sha256:1d", Env: []string{"TZ=UTC"}},
		Visible: []plan.Check{{Name: "unit", Run: "pytest"}}, Hidden: []plan.Check{{Name: "far", Run: "pytest far", Overlay: "0ver"}},
		Gates: map[string]plan.Gate{"lint": {Off: true}, "scope": {Timeout: time.Minute}},
	})})
	f.status.Ending, f.status.Base = run.End(run.NeedsReview, "a doubt"), &run.Baseline{Inputs: "1n"}
	f.status.Spend = run.Spend{Cost: money.Dollar/3 + 1, UpperBound: true}
	f.status.Attempts = []run.Attempt{{
		Step: run.Step{N: 1, Rung: 1}, Work: run.Work{Tree: run.Known(fixTree), Change: "change", Prompt: "pr0mpt"}, Result: run.Accepted,
		Expectations: f.put([]Expectation{{"test_far", "fail", "pass", "contract"}}),
		Gates: []evidence.Record{
			{Name: "visible", Tree: fixTree, Result: evidence.Pass, NotShown: []string{"unit is judged by its exit code"}},
			{Name: "scope", Tree: fixTree, Result: evidence.Inconclusive, Findings: []evidence.Finding{{Weight: evidence.Doubt, Message: "too wide???>>>"}}},
		},
	}}
	return f
}

func (f fixture) put(value any) store.Digest {
	digest, err := f.store.PutJSON(f.Context(), value)
	require.NoError(f, err)
	return digest
}

func (f fixture) key() Key {
	key, err := HomeKey(f.Context(), f.home)
	require.NoError(f, err)
	return key
}

func (f fixture) seal() (file []byte, r *Receipt) {
	path, err := Seal(f.Context(), f.home, f.store, f.status)
	require.NoError(f, err)
	file, err = os.ReadFile(path)
	require.NoError(f, err)
	r, err = Load(f.Context(), f.home, "r", f.key())
	require.NoError(f, err)
	return file, r
}

func payloadOf(t *testing.T, file []byte) gjson.Result {
	payload, err := base64.StdEncoding.DecodeString(gjson.GetBytes(file, "payload").Str)
	require.NoError(t, err)
	return gjson.ParseBytes(payload)
}

func TestAReceiptBindsTheRun(t *testing.T) {
	f := newFixture(t)
	calls := run.Calls{}.Sent("m", sha256.Sum256(nil)).ServedBy("m-2026")
	require.NoError(t, f.store.Save(t.Context(), run.ProgressRecord("r", 1), run.Progress{Tally: run.Tally{Seq: 3, Calls: calls}}))
	file, r := f.seal()
	statement := payloadOf(t, file)
	assert.Equal(t, "https://in-toto.io/Statement/v1", statement.Get("_type").Str)
	assert.Equal(t, fixTree, statement.Get("subject.0.digest.gitTree").Str)
	for path, want := range map[string]string{
		"version": "1", "outcome": "needs_review", "base_tree": baseTree, "tree": fixTree, "contract_sha256": "c0ffee",
		"plan_sha256": string(f.status.Plan), "image.id": "sha256:1d", "checks.1.overlay_sha256": "0ver", "inputs_sha256": "1n",
		"expectations_sha256": string(f.status.Attempts[0].Expectations), "expectations.0.subject": "test_far", "gates_off": `["lint"]`,
		"attempts.0.prompt_sha256": "pr0mpt", "attempts.0.calls.served_models.0": "m-2026", "attempts.0.calls.requests_sha256": calls.Requests,
		"attempts.0.gates.1.findings.0.id": "scope-1", "cost_is_upper_bound": "true",
	} {
		assert.Equal(t, want, statement.Get("predicate."+path).String(), path)
	}
	assert.Equal(t, f.status.Spend, r.Spend)
	assert.Subset(t, r.NotShown, append([]string{"unit is judged by its exit code", "The contract turned these gates off: lint."}, generalLimits...))
	assert.Empty(t, f.status.Attempts[0].Gates[1].Findings[0].ID, "the status is left as it was")
}

func TestARunWithNoCandidateCertifiesNoChange(t *testing.T) {
	f := newFixture(t)
	f.status.Ending, f.status.Base, f.status.Attempts = run.End(run.Cancelled, ""), nil, nil
	journal := `{"tally":{"seq":2,"held_usd":0.5,"calls":{"count":1,"requested_models":["m"]}}}`
	require.NoError(t, os.MkdirAll(filepath.Dir(f.home.Journal("r", 1)), 0o700))
	require.NoError(t, os.WriteFile(f.home.Journal("r", 1), []byte(journal), 0o600))
	file, r := f.seal()
	assert.JSONEq(t, `[{"name":"base","digest":{"gitTree":"`+baseTree+`"}}]`, payloadOf(t, file).Get("subject").Raw)
	assert.Contains(t, r.NotShown[0], "certifies no change")
	require.Len(t, r.Attempts, 1, "an attempt that broke off still called a model")
	assert.Equal(t, []any{unfinished, 1, "$0.50"}, []any{r.Attempts[0].Result, r.Attempts[0].Calls.Count, r.Attempts[0].Cost.String()})
}

func TestAChangeUnderReviewIsTheSubjectEvenWhenRejected(t *testing.T) {
	f := newFixture(t)
	f.status.Review, f.status.Ladder = &run.Review{Candidate: tree.Candidate{ID: fixTree}}, nil
	f.status.Ending, f.status.Attempts[0].Result = run.End(run.Blocked, run.Refused), run.Rejected
	f.status.Attempts[0].Gates = []evidence.Record{{Name: gate.All[0].Name, Tree: fixTree, Result: evidence.Fail}}
	_, r := f.seal()
	assert.Equal(t, []any{"blocked", fixTree, 1}, []any{r.Verdict.V, r.Subject(), r.Attempt})
	assert.Contains(t, strings.Join(r.NotShown, "\n"), "never reached: "+gate.All[1].Name)
}

func TestEvidenceForOneTreeCannotCertifyAnother(t *testing.T) {
	for name, spoil := range map[string]func(*run.Attempt){
		"another tree's record": func(a *run.Attempt) { a.Gates[0].Tree = baseTree },
		"a record that blocks":  func(a *run.Attempt) { a.Gates[0].Result = evidence.Fail },
		"no records":            func(a *run.Attempt) { a.Gates = nil },
	} {
		f := newFixture(t)
		spoil(&f.status.Attempts[0])
		_, err := Seal(t.Context(), f.home, f.store, f.status)
		require.ErrorContains(t, err, "do not bear out", name)
		assert.NoFileExists(t, Path(f.home, "r"))
	}

	f := newFixture(t)
	file, _ := f.seal()
	require.NoError(t, os.MkdirAll(filepath.Dir(Path(f.home, "other")), 0o700))
	require.NoError(t, os.WriteFile(Path(f.home, "other"), file, 0o600))
	_, err := Load(t.Context(), f.home, "other", f.key())
	assert.ErrorIs(t, err, ErrInvalid)
}

func TestAnyEditFailsVerification(t *testing.T) {
	f := newFixture(t)
	file, _ := f.seal()
	key := f.key()
	unspaced := func(data []byte) string {
		return strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(string(data))
	}
	rapid.Check(t, func(rt *rapid.T) {
		// The envelope's own fields are at the two ends, and would seldom be hit by chance.
		at := rapid.OneOf(rapid.IntRange(0, 80), rapid.IntRange(0, len(file)), rapid.IntRange(len(file)-250, len(file))).Draw(rt, "at")
		cut := rapid.IntRange(0, min(3, len(file)-at)).Draw(rt, "cut")
		put := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 3), rapid.SliceOfN(rapid.SampledFrom([]byte(`AQgw+/-_=\n"{}, `)), 0, 3)).Draw(rt, "put")
		edited := slices.Concat(file[:at], put, file[at+cut:])
		if _, err := Verify(t.Context(), edited, key); err == nil {
			require.Equal(rt, unspaced(file), unspaced(edited))
			require.JSONEq(rt, string(file), string(edited))
		} else {
			require.ErrorIs(rt, err, ErrInvalid)
		}
	})
}

func TestEditsThatKeepTheSignatureGoodFailToo(t *testing.T) {
	f := newFixture(t)
	file, _ := f.seal()
	var e dsse.Envelope
	require.NoError(t, json.Unmarshal(file, &e))
	sig := e.Signatures[0].Sig
	signature, _ := json.Marshal(e.Signatures[0])
	last := len(sig) - len("A==")
	for name, edit := range map[string][2]string{
		"an added key":         {`{`, `{"outcome":"verified",`},
		"a duplicate key":      {`{`, `{"payload":"e30=",`},
		"a key in upper case":  {`"payload"`, `"Payload"`},
		"an escaped character": {`in-toto`, `in\u002dtoto`},
		"an extra signature":   {`[`, `[` + string(signature) + `,`},
		"no key id":            {f.key().ID, ``},
		"a key carried along":  {`"sig":`, `"cert":"x","sig":`},
		"base64 with a break":  {e.Payload[:8], e.Payload[:8] + `\n`},
		"base64 for URLs":      {e.Payload, strings.NewReplacer("+", "-", "/", "_").Replace(e.Payload)},
		"base64's spare bits":  {sig, sig[:last] + string(sig[last]+1) + "=="},
		"a second document":    {"]\n}", "]\n}{}"},
	} {
		edited := bytes.Replace(file, []byte(edit[0]), []byte(edit[1]), 1)
		require.NotEqual(t, file, edited, name)
		_, err := Verify(t.Context(), edited, f.key())
		require.ErrorIs(t, err, ErrInvalid, name)
	}

	_, err := Verify(t.Context(), file, newFixture(t).key())
	require.ErrorIs(t, err, ErrInvalid, "another home's key")
	_, err = Verify(t.Context(), slices.Concat(byteOrderMark, bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n\t"))), f.key())
	assert.NoError(t, err, "spacing is no edit")
}

func TestAWaiverChangesNoResultAndSurvivesSealing(t *testing.T) {
	f := newFixture(t)
	file, before := f.seal()
	again, _ := f.seal()
	assert.Equal(t, file, again)

	var waivers sync.WaitGroup
	for i := range 8 {
		waivers.Go(func() {
			w := waiver
			w.Reason = fmt.Sprint("reason ", i%4)
			_, err := Waive(t.Context(), f.home, "r", w)
			assert.NoError(t, err)
		})
	}
	waivers.Wait()
	_, after := f.seal()
	assert.Len(t, after.Findings()[0].Waivers, 4)
	assert.Equal(t, fixTree, after.Waivers[0].Tree)
	after.Waivers = before.Waivers
	assert.Equal(t, before, after)
}

func TestWaiveRefuses(t *testing.T) {
	f := newFixture(t)
	_, err := Waive(t.Context(), f.home, "r", waiver)
	require.ErrorIs(t, err, ErrNone)

	file, _ := f.seal()
	for want, w := range map[string]Waiver{
		"needs a name":   {Finding: "scope-1", Name: " \u200b", Reason: "r"},
		"needs a reason": {Finding: "scope-1", Name: "n", Reason: "\x1b[0m"},
		"it has scope-1": {Finding: "scope-2", Name: "n", Reason: "r"},
	} {
		_, err := Waive(t.Context(), f.home, "r", w)
		require.ErrorContains(t, err, want)
		assert.True(t, fault.IsBadInput(err))
	}

	edited := bytes.Replace(file, []byte(`"eyJ`), []byte(`"eyK`), 1)
	require.NoError(t, os.WriteFile(Path(f.home, "r"), edited, 0o600))
	_, err = Waive(t.Context(), f.home, "r", waiver)
	require.ErrorIs(t, err, ErrInvalid)
	_, err = Seal(t.Context(), f.home, f.store, f.status)
	require.ErrorIs(t, err, ErrInvalid)
}

func TestAHomeMakesOneKey(t *testing.T) {
	f := newFixture(t)
	ids := make([]string, 8)
	var racers sync.WaitGroup
	for i := range ids {
		racers.Go(func() {
			key, err := HomeKey(t.Context(), f.home)
			assert.NoError(t, err)
			ids[i] = key.ID
		})
	}
	racers.Wait()
	published, err := ReadKey(KeyPath(f.home))
	require.NoError(t, err)
	assert.Equal(t, []string{published.ID}, slices.Compact(ids))

	private := filepath.Join(f.home.Keys(), "receipt.pem")
	info, err := os.Stat(private)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	_, err = ReadKey(private)
	assert.True(t, fault.IsBadInput(err))

	require.NoError(t, os.WriteFile(private, []byte("spoilt"), 0o600))
	_, err = HomeKey(t.Context(), f.home)
	assert.True(t, fault.IsPermanent(err), "a key that cannot be read is never replaced")
}
