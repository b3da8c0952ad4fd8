//go:build e2e

package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/solver"
)

// largeSite shows a plan of the largest benchmark snapshot.
func largeSite(b *testing.B) *site {
	b.Helper()
	file, err := os.Open("../bench/snapshots/tuesday-x10.json")
	require.NoError(b, err)
	defer file.Close()
	snapshot, err := model.ReadSnapshot(file)
	require.NoError(b, err)
	ctx, cancel := context.WithTimeout(b.Context(), 6*time.Second)
	defer cancel()
	plan, err := solver.Solve(ctx, snapshot, solver.Options{})
	require.NoError(b, err)
	s := newSite(b, Config{})
	s.status.Store(&Status{Cycle: &planner.Cycle{Summary: planner.Summary{At: snapshot.Now}, Snapshot: &snapshot, Plan: &plan}})
	return s
}

// processorTime returns the milliseconds that the page's thread and this process, which is the server, have used.
func (b browser) processorTime() (page, server float64) {
	b.t.Helper()
	result, err := chromedp.Call(b.tab, performance.GetMetrics, struct{}{})
	require.NoError(b.t, err)
	for _, metric := range result.Metrics {
		if metric.Name == "ThreadTime" {
			page = 1000 * metric.Value
		}
	}
	var used syscall.Rusage
	require.NoError(b.t, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return page, float64(used.Utime.Nano()+used.Stime.Nano()) / 1e6
}

// BenchmarkTimeline opens the page on a plan that nobody has asked for yet, and then pans it once a frame.
func BenchmarkTimeline(b *testing.B) {
	s, tab := largeSite(b), openBrowser(b)
	const pan = `(async () => {
		const rows = document.querySelector(".rows"), gaps = [];
		const press = (key) => rows.dispatchEvent(new KeyboardEvent("keydown", { key }));
		press("+");
		for (let i = 0, last = await new Promise(requestAnimationFrame); i < 120; i++) {
			press(i % 10 < 5 ? "ArrowRight" : "ArrowLeft");
			const now = await new Promise(requestAnimationFrame);
			gaps.push(now - last);
			last = now;
		}
		return gaps.sort((a, b) => a - b)[114];
	})()`
	_, err := chromedp.Call(tab.tab, performance.Enable, performance.EnableParams{})
	require.NoError(b, err)
	tab.do(chromedp.Navigate(s.url + "/healthz")) // The page's process is then the same throughout.
	var slowestDraw, slowestFrame, drawCPU, serverCPU, frameCPU float64
	for b.Loop() {
		s.status.Store(&Status{Cycle: new(*s.Status().Cycle)})
		page, server := tab.processorTime()
		tab.do(chromedp.Navigate(s.url))
		tab.await(element(".chart") + ".dataset.from")
		drawn, served := tab.processorTime()
		var draw, frame float64
		_, err := fmt.Sscan(tab.value("performance.now()")+" "+tab.value(pan), &draw, &frame)
		require.NoError(b, err)
		panned, _ := tab.processorTime()
		drawCPU, serverCPU, frameCPU = max(drawCPU, drawn-page), max(serverCPU, served-server), max(frameCPU, (panned-drawn)/120)
		slowestDraw, slowestFrame = max(slowestDraw, draw), max(slowestFrame, frame)
	}
	b.ReportMetric(slowestDraw, "ms-to-draw")
	b.ReportMetric(drawCPU, "page-cpu-ms")
	b.ReportMetric(serverCPU, "server-cpu-ms")
	b.ReportMetric(frameCPU, "cpu-ms/frame")
	b.ReportMetric(slowestFrame, "p95-ms/frame")
}

// BenchmarkSummary has 50 readers ask 100 times each without a break, while the solver takes all cores.
func BenchmarkSummary(b *testing.B) {
	const readers, requests = 50, 100
	s := largeSite(b)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: readers}}
	ctx, stop := context.WithTimeout(b.Context(), time.Hour)
	var solving sync.WaitGroup
	solving.Go(func() {
		for ctx.Err() == nil {
			_, _ = solver.Solve(ctx, *s.Status().Cycle.Snapshot, solver.Options{})
		}
	})
	defer solving.Wait()
	defer stop()
	var all []time.Duration
	for b.Loop() {
		waits := make([]time.Duration, readers*requests)
		var reading sync.WaitGroup
		for own := range slices.Chunk(waits, requests) {
			reading.Go(func() {
				for i := range own {
					began := time.Now()
					if response, err := client.Get(s.url + "/api/v1/summary"); assert.NoError(b, err) {
						_, _ = io.Copy(io.Discard, response.Body)
						_ = response.Body.Close()
						assert.Equal(b, http.StatusOK, response.StatusCode)
					}
					own[i] = time.Since(began)
				}
			})
		}
		reading.Wait()
		all = append(all, waits...)
	}
	slices.Sort(all)
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
}
