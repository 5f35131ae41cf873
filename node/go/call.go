package raa

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	usualPatience = 2 * time.Second
	giveUpAfter   = 30 * time.Second // in which no node could serve a call
	idleTime      = 60 * time.Second // a node closes a connection after 75 s
	mostOpen      = 3                // attempts at one call
	longestAnswer = 1 << 16
)

// A call goes to one node after another until one of them settles it. Every call of the API may be repeated.
// An attempt that is slow stays open beside the next, since it may still be the first to be answered.
type call struct {
	path      string
	body      func() map[string]any
	patience  time.Duration // with a node, before the next is asked too
	waits     bool          // a node may take any time, as long as it shows that it is alive
	persists  bool          // a node that refuses our token does not settle it, as another may know the token
	onFailure func(error)
}

type answer struct {
	Token    int64 `json:"token,string"`
	ValidFor int64 `json:"valid_for_ms"`
	Slot     int
	Code     string
	Detail   string

	sent    time.Time
	retried bool
}

type outcome struct {
	answer
	err     error
	attempt int
	waiting bool // it is no outcome yet, but the node has shown that it is alive
}

func (c *Client) call(ctx context.Context, what call) (answer, error) {
	var open [mostOpen]context.CancelFunc
	all, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan outcome)
	first, attempts := int(c.preferred.Load()), 0
	failure, explained, aliveAt := error(ErrUnavailable), false, time.Now()
	next := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return answer{retried: attempts > 1}, failure
		case <-next:
			next = nil
			if cancelOldest := open[attempts%mostOpen]; cancelOldest != nil {
				cancelOldest()
			}
			one, cancelOne := context.WithCancel(all)
			open[attempts%mostOpen] = cancelOne
			go c.attempt(one, c.nodes[(first+attempts)%len(c.nodes)], what, attempts, outcomes)
			attempts++
		case got := <-outcomes:
			if got.waiting {
				failure, explained, aliveAt = ErrUnavailable, false, time.Now()
				continue
			}
			if !errors.Is(got.err, ErrUnavailable) && (!what.persists || got.err == nil || errors.Is(got.err, errGone)) {
				c.preferred.Store(int64((first + got.attempt) % len(c.nodes)))
				got.retried = attempts > 1
				return got.answer, got.err
			}
			// A node's own words say more than another's silence.
			if got.Code != "" || !explained {
				failure, explained = got.err, got.Code != ""
			}
			if what.onFailure != nil {
				what.onFailure(failure)
			}
			if time.Since(aliveAt) > giveUpAfter {
				return answer{}, failure
			}
			if got.attempt == attempts-1 && next == nil {
				next = time.After(pause(what, attempts%len(c.nodes) == 0))
			}
		}
	}
}

func pause(what call, allTried bool) time.Duration {
	if allTried {
		return what.patience / 4
	}
	return 0
}

// It reports the node's answer, and before that its silence if it takes too long.
func (c *Client) attempt(ctx context.Context, node string, what call, number int, outcomes chan<- outcome) {
	answered := make(chan outcome, 1)
	go func() {
		got, err := c.post(ctx, node+what.path, what.body())
		answered <- outcome{answer: got, err: err}
	}()
	report := func(got outcome) {
		got.attempt = number
		select {
		case outcomes <- got:
		case <-ctx.Done():
		}
	}
	overdue := time.NewTimer(what.patience)
	defer overdue.Stop()
	alive := make(chan bool, 1)
	for {
		select {
		case got := <-answered:
			if ctx.Err() == nil {
				report(got)
			}
			return
		case <-overdue.C:
			go func() { alive <- what.waits && c.probe(ctx, node, what.patience) }()
		case isAlive := <-alive:
			if isAlive {
				report(outcome{waiting: true})
				overdue.Reset(what.patience)
			} else {
				report(outcome{err: &Error{"unavailable", node + " does not answer"}})
			}
		}
	}
}

func (c *Client) probe(ctx context.Context, node string, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _, err := c.send(ctx, http.MethodHead, node, nil)
	return err == nil
}

func (c *Client) post(ctx context.Context, url string, fields map[string]any) (answer, error) {
	got := answer{sent: time.Now()}
	body, _ := json.Marshal(fields) // they are only strings, numbers and booleans
	status, text, err := c.send(ctx, http.MethodPost, url, body)
	if err != nil {
		return got, &Error{"unavailable", fmt.Sprintf("%s: %v", url, err)}
	}
	understood := json.Unmarshal(text, &got) == nil
	if understood && status == http.StatusOK {
		return got, nil
	}
	if !understood || got.Code == "" {
		got.Code, got.Detail = "invalid", fmt.Sprintf("%s answered with status %d, and not as raa does", url, status)
	}
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		got.Code = "unavailable"
	}
	return got, &Error{got.Code, got.Detail}
}

func (c *Client) send(ctx context.Context, method, url string, body []byte) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token())
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	return response.StatusCode, text, err
}
