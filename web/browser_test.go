//go:build e2e

package web

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is a tab of real Chromium, on a server of the test's own.
type browser struct {
	t   *testing.T
	tab context.Context
}

func openBrowser(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "make e2e installs Chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, tab}
}

func serve(t *testing.T, source Source) (url string) {
	t.Helper()
	listener, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- Serve(t.Context(), listener, source) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return "http://" + listener.Addr().String() + "/"
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.tab, steps...))
}

// follow does steps that load another page.
func (b browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.tab, steps...)
	require.NoError(b.t, err)
}

func (b browser) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b browser) text(selector string) string {
	b.t.Helper()
	return b.value("document.querySelector('" + selector + "').innerText")
}

func TestInChromium(t *testing.T) {
	const markupName = `<b id="markup">"bold" & more</b>`
	d := newDay().crowd(11_000)
	d.running("old", 6)
	d.waiting("4711", 2).Name = markupName
	d.starts("4711", 6, 8, "a").Reason = "waits for GPUs in own"
	source := sourceOf(Status{})
	url, b := serve(t, source), openBrowser(t)
	b.do()
	console := chromedp.Console(b.tab)

	// The first plan appears with no help from the reader.
	b.do(chromedp.Navigate(url), chromedp.WaitVisible(chromedp.CSS(".empty")))
	source.Store(&Status{Cycle: d.priced(t)})
	b.do(chromedp.WaitVisible(chromedp.CSS("footer")))
	assert.Equal(t, "true", b.value("document.querySelector('.total path.c0').getBoundingClientRect().width > 100"))
	assert.Equal(t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"))

	b.follow(chromedp.Click(chromedp.CSS("a[rel=next]")))
	assert.Contains(t, b.text(".pages"), "26–50 of 11,001")

	b.follow(chromedp.SendKeys(chromedp.CSS("input[name=q]"), "bold"+kb.Enter))
	found := b.text("#queue tbody")
	assert.Contains(t, found, "waits for GPUs in own")
	assert.Contains(t, found, markupName, "a job's name stays text")
	assert.Equal(t, "null", b.value("document.getElementById('markup')"))

	for scheme, want := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(15, 18, 23)"} {
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		assert.Equal(t, want, b.value("getComputedStyle(document.body).backgroundColor"))
	}

	// A missing file, or one from another host, would have been logged before this.
	b.value("console.log('end')")
	for message, err := range console {
		require.NoError(t, err)
		assert.Equal(t, "end", message.Text)
		break
	}
}
