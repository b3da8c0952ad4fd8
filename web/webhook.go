package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// notice is one post to the webhook.
type notice struct {
	// Event is deadline_at_risk, advice_waiting, cycle_failed or harm.
	Event string    `json:"event"`
	At    time.Time `json:"at"`
	// Text is for people. Chat services show this field.
	Text string `json:"text"`
	// IDs are those of the jobs or the advice.
	IDs []string `json:"ids,omitzero"`
}

// concern is something to be told once, for as long as it lasts.
type concern struct{ key, id, text string }

// webhook keeps no queue. Each round it works out what is so and has not been told, so a failed post is made again.
type webhook struct {
	*Server
	client *http.Client
	// told holds the keys of the concerns, by event.
	told    map[string]map[string]bool
	pause   time.Duration
	retryAt time.Time
}

func newWebhook(s *Server) *webhook {
	return &webhook{Server: s, told: map[string]map[string]bool{}, client: &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (h *webhook) tell(ctx context.Context) {
	if time.Now().Before(h.retryAt) {
		return
	}
	status, inbox := h.options.Status(), h.inbox.Load()
	if status.Role == Follower {
		return
	}
	var failed, late, waiting, harms []concern
	if status.Failure != nil {
		failed = append(failed, concern{key: "no plan", text: "no plan could be made: " + status.Failure.Error()})
	}
	if status.Cycle != nil && status.Role == Leader {
		for _, text := range status.Cycle.Errors {
			subject, _, _ := strings.Cut(text, ":")
			failed = append(failed, concern{key: subject, text: text})
		}
		jobs := h.shelf.of(status.Cycle).Timeline.Jobs
		for i := range jobs {
			if j := &jobs[i]; j.Late {
				due := j.Deadline.UTC().Format(time.RFC3339)
				late = append(late, concern{j.ID + " " + due, j.ID, fmt.Sprintf("job %s, due %s", j.ID, due)})
			}
		}
	}
	for _, a := range inbox.open {
		id := strconv.FormatInt(a.ID, 10)
		waiting = append(waiting, concern{id, id, a.Title})
	}
	for _, w := range inbox.harms.recent {
		harms = append(harms, concern{strconv.FormatInt(w.ID, 10), w.Job.ID, "cluster " + w.Job.Cluster + ": " + w.Reason})
	}
	// A leader that has lost the store tells that, since nobody else may.
	err := h.raise(ctx, "cycle_failed", "A cycle failed", failed)
	if status.Role == Leader {
		err = errors.Join(err, h.raise(ctx, "harm", "Harm followed an action, which is now off for that job", harms))
		err = errors.Join(err, h.raise(ctx, "deadline_at_risk", "Planned to miss a deadline", late))
	}
	if status.Role == Leader && inbox.err == nil {
		err = errors.Join(err, h.raise(ctx, "advice_waiting", "Advice awaits a decision", waiting))
	}
	if err == nil || ctx.Err() != nil {
		h.pause = 0
		return
	}
	h.pause = min(max(time.Second, 2*h.pause), 5*time.Minute)
	h.retryAt = time.Now().Add(h.pause)
	h.options.Log.Warn("the webhook could not be told", "cause", err, "next_try_in", h.pause)
}

// chatMarkup keeps a name from becoming a mention or a link, or from beginning a line of its own.
var chatMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(", "\n", " ", "\r", " ")

// raise posts the concerns that are new, in one notice.
func (h *webhook) raise(ctx context.Context, event, heading string, concerns []concern) error {
	const named = 10
	n, present := notice{Event: event, At: h.options.Now().UTC().Truncate(time.Second)}, map[string]bool{}
	var lines []string
	for _, c := range concerns {
		if present[c.key] = true; h.told[event][c.key] {
			continue
		}
		if lines = append(lines, chatMarkup.Replace(c.text)); c.id != "" {
			n.IDs = append(n.IDs, c.id)
		}
	}
	if len(lines) > named {
		lines = append(lines[:named], fmt.Sprintf("and %d more", len(lines)-named))
	}
	if len(lines) > 0 {
		n.Text = "Dayahead: " + heading + "\n" + strings.Join(lines, "\n")
		if err := h.post(ctx, n); err != nil {
			h.metrics.webhooks.WithLabelValues("failed").Inc()
			return err
		}
		h.metrics.webhooks.WithLabelValues("delivered").Inc()
	}
	h.told[event] = present
	return nil
}

// post keeps the URL, which is often a secret, out of its errors.
func (h *webhook) post(ctx context.Context, n notice) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.options.Config.Webhook, bytes.NewReader(encode(n).plain))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := h.client.Do(request)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			return wrapped.Err
		}
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", reply.Status)
	}
	return nil
}
