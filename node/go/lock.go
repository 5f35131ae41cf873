package raa

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

const (
	longestWait = 3650 * 24 * time.Hour // that the API takes
	answerTime  = 10 * time.Second      // that the nodes get beyond the wait
)

// Option changes how a lock is taken.
type Option func(*terms)

type terms struct {
	fields map[string]any
	wait   time.Duration
	ttl    time.Duration
}

func field(name string, value any) Option { return func(t *terms) { t.fields[name] = value } }

// TTL is how long the lock stays taken if this program dies. It is 10 s by default. A hold survives an outage
// that is shorter than about two fifths of it.
func TTL(ttl time.Duration) Option { return func(t *terms) { t.ttl = ttl } }

// Wait makes Lock fail with ErrBusy after this time. With 0 it only tries.
func Wait(wait time.Duration) Option { return func(t *terms) { t.wait = wait } }

// Shared lets other shared holders in too.
func Shared() Option { return field("shared", true) }

// Limit makes the lock a semaphore with this many slots.
func Limit(slots int) Option { return field("limit", slots) }

// Label is shown by `raa status` and `raa history`.
func Label(text string) Option { return field("label", text) }

// Lock waits for its turn in the lock's queue, until ctx ends. It fails with ErrUnavailable if no node can serve
// it for 30 s. The hold does not depend on ctx, and lasts until Unlock is called or it is lost.
func (c *Client) Lock(ctx context.Context, name string, options ...Option) (*Hold, error) {
	if !utf8.ValidString(name) { // encoding/json would silently change it
		return nil, &Error{"invalid", fmt.Sprintf("the name %q is not UTF-8; choose another", name)}
	}
	// Every attempt names the same owner, so a repeat finds a hold whose answer was lost.
	var owner [16]byte
	if _, err := rand.Read(owner[:]); err != nil {
		return nil, err
	}
	asked := terms{map[string]any{"lock": name, "owner": fmt.Sprintf("go-%x", owner)}, longestWait, 10 * time.Second}
	for _, option := range options {
		option(&asked)
	}
	if asked.ttl < time.Millisecond {
		return nil, &Error{"invalid", fmt.Sprintf("a TTL of %v is too short; write 10*time.Second, for example", asked.ttl)}
	}
	asked.fields["ttl_ms"] = asked.ttl.Milliseconds()
	until := time.Now().Add(clamp(asked.wait, 0, longestWait))
	bounded, cancel := context.WithDeadline(ctx, until.Add(answerTime))
	defer cancel()

	got, err := c.call(bounded, call{path: "acquire", patience: usualPatience, waits: true, body: func() map[string]any {
		fields := map[string]any{"wait_ms": clamp(time.Until(until), 0, longestWait).Milliseconds()}
		for key, value := range asked.fields {
			fields[key] = value
		}
		return fields
	}})
	var hold *Hold
	if err == nil {
		hold, err = c.keep(bounded, name, got)
	}
	if errors.Is(err, ErrUnavailable) && ctx.Err() != nil {
		if err == ErrUnavailable { // so no node has failed lately
			return nil, fmt.Errorf("raa: stopped waiting for %q: %w", name, ctx.Err())
		}
		return nil, fmt.Errorf("raa: stopped waiting for %q: %w (%s)", name, ctx.Err(), detailOf(err))
	}
	return hold, err
}

func clamp(span, least, most time.Duration) time.Duration {
	if span < least {
		return least
	}
	if span > most {
		return most
	}
	return span
}
