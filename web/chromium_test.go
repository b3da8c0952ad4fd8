//go:build e2e

package web

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is a tab of real Chromium, of a laptop's width.
type browser struct {
	t   testing.TB
	tab context.Context
	// console returns the messages since it was opened. It can be called once.
	console func() []string
}

func openBrowser(t testing.TB) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "make e2e installs Chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Env("TZ=UTC"),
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
	b := browser{t: t, tab: tab}
	b.do(chromedp.EmulateViewport(1280, 800))
	messages := chromedp.Console(tab)
	b.console = func() (texts []string) {
		b.value("console.log('end')")
		for message, err := range messages {
			require.NoError(t, err)
			if message.Text == "end" {
				break
			}
			texts = append(texts, message.Text+" "+message.URL)
		}
		return texts
	}
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.tab, steps...))
}

func (b browser) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return value
}

// await waits for an expression to hold, through loads of other pages.
func (b browser) await(expression string) {
	b.t.Helper()
	holds := func() bool {
		value, err := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return err == nil && value
	}
	if !assert.Eventually(b.t, holds, 30*time.Second, 20*time.Millisecond) {
		b.t.Fatalf("not so: %s\nThe page says: %s\nThe console: %v", expression, b.value("document.body.innerText"), b.console())
	}
}

func element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// see waits for an element to show a text.
func (b browser) see(selector, text string) {
	b.t.Helper()
	b.await(element(selector) + ".checkVisibility() && " + element(selector) + ".innerText.includes(" + strconv.Quote(text) + ")")
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) signIn(token string) {
	b.t.Helper()
	b.see("#blank", "Sign in")
	b.do(chromedp.KeyEvent(token + kb.Enter))
}
