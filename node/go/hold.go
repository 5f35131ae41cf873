package raa

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const releaseTime = 5 * time.Second

// Hold is a lock that this program has.
type Hold struct {
	// Token is the fencing token. Every later holder of the lock gets a greater one.
	Token int64
	// Slot is the number of a semaphore's slot, from 1, or 0 for another kind of lock.
	Slot int

	client *Client
	lock   string
	ctx    context.Context
	end    context.CancelFunc
	unlock sync.Once
	over   atomic.Bool

	mutex   sync.Mutex
	sent    time.Time     // the latest request that was granted
	valid   time.Duration // from then on
	trouble error         // of the renewals since
	lost    error
}

// Context ends when the hold is unlocked or lost. If renewals fail, that is a sixth of the hold's time before
// Deadline, which leaves the program time to stop.
func (h *Hold) Context() context.Context { return holdContext{h.ctx, h} }

// After the process was frozen, the program may run before the timer does. So Err reads the clock itself.
type holdContext struct {
	context.Context
	hold *Hold
}

func (c holdContext) Err() error {
	_ = c.hold.Err()
	return c.Context.Err()
}

// Err is nil unless the hold is lost. Then it is an ErrLost that says why.
func (h *Hold) Err() error {
	if left, _ := h.until(5.0 / 6); left <= 0 {
		h.mutex.Lock()
		trouble := h.trouble
		h.mutex.Unlock()
		h.lose(fmt.Sprintf("it was not renewed in time (%s)", detailOf(trouble)))
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.lost
}

// Deadline is the time until which nobody else gets the lock, unless it is broken by force. Renewals move it.
// It is the zero time once the hold has been unlocked, or a node has said that it is gone.
func (h *Hold) Deadline() time.Time {
	if h.over.Load() {
		return time.Time{}
	}
	now := time.Now()
	left, _ := h.until(1)
	return now.Add(left)
}

// Unlock ends the hold. It returns an ErrLost if the hold was lost first, and an ErrUnavailable if no node could
// be told within 5 s, in which case the lock is free after its TTL. A second call does nothing more.
func (h *Hold) Unlock() error {
	err := h.Err()
	h.unlock.Do(func() {
		h.end()
		got, failure := h.release()
		// If an earlier attempt went unanswered, then that may be what has ended the hold.
		if errors.Is(failure, errGone) && !got.retried {
			failure = &Error{"lost", fmt.Sprintf("the lock %q was lost: %s", h.lock, detailOf(failure))}
		}
		if err == nil && !errors.Is(failure, errGone) {
			err = failure
		}
	})
	return err
}

func (c *Client) keep(ctx context.Context, lock string, granted answer) (*Hold, error) {
	h := &Hold{Token: granted.Token, Slot: granted.Slot, client: c, lock: lock}
	h.ctx, h.end = context.WithCancel(context.Background())
	h.extend(granted)
	var err error
	// Its time counts from when we asked, so a wait in the queue may have used it up.
	if left, _ := h.until(1.0 / 6); left < 0 {
		err = h.renew(ctx)
	}
	if lost := h.Err(); lost != nil && (err == nil || errors.Is(err, errGone)) {
		err = lost
	}
	if err != nil {
		h.end()
		_, _ = h.release()
		return nil, err
	}
	go h.watchClock()
	go h.renewOften()
	return h, nil
}

// The time until this part of the hold's validity has passed, and the whole of that validity. The monotonic clock
// stands still while the machine is suspended, and the wall clock may be set back, so the later of the two counts.
func (h *Hold) until(part float64) (left, valid time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	passed := time.Since(h.sent)
	if byWall := time.Since(h.sent.Round(0)); byWall > passed {
		passed = byWall
	}
	return time.Duration(part*float64(h.valid)) - passed, h.valid
}

// It returns false if the hold ends first.
func (h *Hold) sleepUntil(part float64) bool {
	for {
		left, _ := h.until(part)
		if left <= 0 {
			return h.ctx.Err() == nil
		}
		select {
		case <-h.ctx.Done():
			return false
		case <-time.After(clamp(left, 0, time.Second)):
		}
	}
}

func (h *Hold) watchClock() {
	for h.sleepUntil(5.0/6) && h.Err() == nil {
	}
}

func (h *Hold) renewOften() {
	for h.sleepUntil(1.0/3) && h.Err() == nil {
		_ = h.renew(h.ctx)
	}
}

func (h *Hold) renew(ctx context.Context) error {
	_, valid := h.until(1)
	got, err := h.client.call(ctx, call{path: "renew", body: h.fields, persists: true,
		patience: clamp(valid/8, time.Millisecond, usualPatience), onFailure: func(err error) {
			h.mutex.Lock()
			defer h.mutex.Unlock()
			h.trouble = err
		}})
	if err == nil {
		h.extend(got)
	} else if errors.Is(err, errGone) {
		h.over.Store(true)
		h.lose(detailOf(err))
	}
	return err
}

func (h *Hold) release() (answer, error) {
	h.over.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), releaseTime)
	defer cancel()
	return h.client.call(ctx, call{path: "release", body: h.fields, patience: usualPatience / 2})
}

func (h *Hold) fields() map[string]any {
	return map[string]any{"lock": h.lock, "token": strconv.FormatInt(h.Token, 10)}
}

func (h *Hold) extend(granted answer) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.sent, h.valid, h.trouble = granted.sent, time.Duration(granted.ValidFor)*time.Millisecond, nil
}

func (h *Hold) lose(why string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.ctx.Err() == nil {
		h.lost = &Error{"lost", fmt.Sprintf("the lock %q is lost: %s", h.lock, why)}
		h.end()
	}
}

func detailOf(err error) string {
	var known *Error
	if errors.As(err, &known) {
		return known.Detail
	}
	return "the nodes or this program were too slow for the TTL"
}
