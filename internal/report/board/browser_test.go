package board

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/trial"
)

// tab is a page in a Chromium of its own, opened from a file as a user would.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string

	mu                   sync.Mutex
	requests, complaints []string
}

// chromium looks where docker/chromium.sh does.
func chromium(t *testing.T) string {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.FailNow(t, "there is no Chromium: run docker/chromium.sh")
	return ""
}

func open(t *testing.T, page string) *tab {
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(chromium(t)), chromedp.StartTimeout(time.Minute), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
		// The browser has errands of its own. With these it runs none, and could find no host if it did.
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-domain-reliability", true), chromedp.Flag("no-pings", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, giveUp := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); giveUp() })

	b := &tab{t: t, ctx: ctx, url: "file://" + path}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, e.Request.URL)
		case *log.EventEntryAdded:
			b.complaints = append(b.complaints, e.Entry.Text)
		}
	}))
	b.do(chromedp.Navigate(b.url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func ask[T any](b *tab, expression string) T {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return value
}

// click uses the mouse, so it fails where something covers the element.
func (b *tab) click(selector string) {
	at := ask[[2]float64](b, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center", inline: "center"})
		const box = e.getBoundingClientRect()
		return [box.x + box.width / 2, box.y + box.height / 2]
	})(document.querySelector(%q))`, selector))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// panel is the text that shows in the open trial.
func (b *tab) panel() string {
	return ask[string](b, `document.querySelector(":popover-open")?.innerText ?? ""`)
}

func (b *tab) scheme(name string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}},
	})
	require.NoError(b.t, err)
}

func (b *tab) heard() (requests, complaints []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests), slices.Clone(b.complaints)
}

func cellAt(task, arm, trial int) string {
	return fmt.Sprintf(".grid tbody tr:nth-child(%d) td:nth-of-type(%d) button:nth-of-type(%d)", task, arm, trial)
}

func TestACellOpensItsOwnTranscript(t *testing.T) {
	b := open(t, newBench(t, 3, 3, setup{"old", 0.7, 0.2}, setup{"new", 0.7, 0.1}).record().page())
	assert.NotContains(t, ask[string](b, "document.body.innerText"), "I am k3x7q2ma")

	b.click(cellAt(2, 2, 3))
	for _, want := range []string{"task-01", "new · trial 3", "I am k3x7q2ma-14.", "The grader saw k3x7q2ma-14.", "bash pytest -q"} {
		assert.Contains(t, b.panel(), want)
	}
	assert.NotContains(t, b.panel(), "1 failed in k3x7q2ma-14")
	b.click(":popover-open .log:last-child details:last-child summary")
	assert.Contains(t, b.panel(), "1 failed in k3x7q2ma-14")
	b.click(":popover-open button")
	assert.Empty(t, b.panel())
}

func TestTheGridWorksByKeyboard(t *testing.T) {
	b := open(t, newBench(t, 3, 3, setup{"only", 0.7, 0.2}).record().page())
	focused := func(selector string) bool {
		return ask[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector))
	}
	for range 20 {
		if !focused(".skip") {
			b.do(chromedp.KeyEvent(kb.Tab))
		}
	}
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	assert.Contains(t, b.panel(), "I am k3x7q2ma-1.")
	assert.True(t, focused(":popover-open button"))
	b.do(chromedp.KeyEvent(kb.Escape))
	assert.Empty(t, b.panel())
	assert.True(t, focused(cellAt(1, 1, 2)), "the focus goes back to the cell")

	b.do(chromedp.Focus(chromedp.CSS(".skip")), chromedp.KeyEvent(kb.Enter+kb.Tab))
	assert.True(t, focused("#by-tag *"))
}

func TestHostileTextStaysTextAndNothingIsFetched(t *testing.T) {
	hostile := saying(t, hostile)
	for _, page := range []string{hostile.page(), compared(t, hostile.source(), results.Source{}, hostile.store)} {
		b := open(t, page)
		b.click(cellAt(1, 1, 1))
		assert.Contains(t, b.panel(), `<script>document.title='ran'</script>`)
		assert.Contains(t, ask[string](b, "document.title"), "proofloop bench")
		assert.Zero(t, ask[int](b, `document.querySelectorAll("script, img, [onerror]").length`))
		requests, complaints := b.heard()
		assert.Equal(t, []string{b.url}, requests)
		assert.Empty(t, complaints, "the policy refuses nothing that the page has")
	}
}

func TestThePolicyHoldsEvenIfMarkupGotIn(t *testing.T) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer server.Close()
	page := strings.Replace(newBench(t, 1, 1, setup{"only", 1, 0.2}).page(), "<main>",
		`<main><script>document.title = "ran"</script><style>main { display: none }</style><img src="`+server.URL+`">`, 1)
	_, policy, _ := strings.Cut(page, `<meta http-equiv`)
	policy, _, _ = strings.Cut(policy, ">")
	for page, held := range map[string]bool{page: true, strings.Replace(page, policy, "", 1): false} {
		hits.Store(0)
		b := open(t, page)
		assert.Equal(t, held, ask[string](b, "document.title") != "ran")
		assert.Equal(t, held, ask[bool](b, `document.querySelector("main").checkVisibility()`))
		assert.Equal(t, held, hits.Load() == 0)
	}
}

func TestThePageFitsAPhone(t *testing.T) {
	b := open(t, saying(t, strings.Repeat("unbroken", 12)).page())
	b.do(chromedp.EmulateViewport(360, 740))
	overflow := func(element string) int {
		return ask[int](b, fmt.Sprintf("%[1]s.scrollWidth - %[1]s.clientWidth", element))
	}
	assert.Zero(t, overflow("document.documentElement"))
	assert.Equal(t, []string{"plot narrow"}, ask[[]string](b, `[...document.querySelectorAll(".plot")].filter(e => e.checkVisibility()).map(e => e.classList.value)`))
	b.click(cellAt(1, 1, 1))
	assert.Zero(t, overflow(`document.querySelector(":popover-open")`))
}

func TestNoFigureIsOffALaptopsScreen(t *testing.T) {
	bench := newBench(t, 3, 3, setup{"baseline", 0.9, 0.2}, setup{"short-prompt", 0.9, 0.13}, setup{"small-model", 0.5, 0.03})
	bench.Trials[0].Status, bench.Trials[1].Reward, bench.Trials[1].Mergeability = trial.Infra, new(0.5), new(0.5)
	b := open(t, bench.page())
	assert.Empty(t, ask[[]string](b, `[...document.querySelectorAll(".card")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.closest("section").id)`))

	b.do(chromedp.EmulateViewport(360, 740))
	assert.Greater(t, ask[float64](b, `document.querySelector(".strip svg").getBoundingClientRect().width`), 100.0, "a phone has room for an interval too")
}

// faint lists the kinds of text whose contrast with what is behind them is under 4.5, the level AA of WCAG 2.
const faint = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true})
	const luminance = colours => {
		for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1)
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => (v /= 255) <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4)
		return .2126 * r + .7152 * g + .0722 * b + .05
	}
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : []
	return [...new Set([...document.querySelectorAll("body *:not(title)")].filter(e => {
		const ratio = luminance(behind(e)) / luminance([getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"]])
		return [...e.childNodes].some(n => n.data?.trim()) && Math.max(ratio, 1 / ratio) < 4.5
	}).map(e => e.tagName + "." + e.classList.value))]
})()`

func TestAllTextCanBeReadInLightAndDark(t *testing.T) {
	var setups []setup
	for i := range colours {
		setups = append(setups, setup{fmt.Sprint("arm ", i), 1 - 0.15*float64(i/2), 0.1 / float64(1+i)})
	}
	bench := newBench(t, 6, 3, setups...).record()
	bench.Trials[0].Status, bench.Trials[1].Cost, bench.Trials = trial.Infra, nil, bench.Trials[:len(bench.Trials)-1]
	b := open(t, bench.page())
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		b.scheme(scheme)
		assert.Empty(t, ask[[]string](b, faint), scheme)
		backgrounds[ask[string](b, "getComputedStyle(document.body).backgroundColor")] = true
	}
	assert.Len(t, backgrounds, 2)
}

func TestTheLastOfTenThousandTrialsOpens(t *testing.T) {
	b := open(t, newBench(t, 1000, 10, setup{"only", 0.8, 0.2}).page())
	b.click(cellAt(1000, 1, 10))
	assert.Contains(t, b.panel(), "task-999 only · trial 10")
}
