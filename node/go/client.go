// Package raa takes locks from a group of raa nodes, over their HTTP API.
//
//	client, err := raa.New(raa.Config{Nodes: []string{"https://alpha:8443", "https://beta:8443"}, Token: token})
//	hold, err := client.Lock(ctx, "orders", raa.TTL(10*time.Second))
//	defer hold.Unlock()
//	work(hold.Context(), hold.Token)
//
// A hold is renewed in the background, at whichever node answers. If that fails for too long, its context ends
// before anybody else can get the lock.
package raa

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode"
)

// Config says how to reach a group.
type Config struct {
	// Nodes are the URLs of its nodes, or of a load balancer in front of them.
	Nodes []string
	// Token is the content of the file that `raa keygen --http` wrote.
	Token string
	// Transport is optional. Give one to trust a private certificate authority. It must not limit the time
	// for an answer, since a request stays open while it waits for a lock.
	Transport http.RoundTripper
}

// Client takes locks. Any number of goroutines may share one, and they exclude each other too.
type Client struct {
	nodes     []string
	token     func() string // so that printing a client does not show it
	transport http.RoundTripper
	preferred atomic.Int64 // the node that answered last
}

// New checks the configuration. It does not contact a node.
func New(config Config) (*Client, error) {
	token := strings.TrimSpace(strings.TrimPrefix(config.Token, "\ufeff"))
	client := &Client{token: func() string { return token }, transport: config.Transport}
	if !strings.HasPrefix(token, "raa_") || strings.IndexFunc(token, unicode.IsSpace) >= 0 {
		return nil, &Error{"invalid", "that is no token; give the content of the file from `raa keygen --http`"}
	}
	if len(config.Nodes) == 0 {
		return nil, &Error{"invalid", "there are no Nodes; give their URLs, such as https://alpha:8443"}
	}
	for _, node := range config.Nodes {
		parsed, err := url.Parse(strings.TrimSpace(node))
		if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
			return nil, &Error{"invalid", fmt.Sprintf("%q is no URL; give one such as https://alpha:8443", node)}
		}
		client.nodes = append(client.nodes, strings.TrimSuffix(strings.TrimRight(parsed.String(), "/"), "/v1")+"/v1/")
	}
	if client.transport == nil {
		client.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256,
			IdleConnTimeout: idleTime}
	}
	return client, nil
}

// Error is a refusal by a node, or one of the three errors below. Test for those with errors.Is.
type Error struct {
	// Code is "lost", or one of the API's, such as "unauthorized" or "invalid".
	Code   string
	Detail string
}

var (
	// ErrBusy means that somebody else held the lock for the whole of the wait.
	ErrBusy = &Error{"busy", "the lock is busy"}
	// ErrUnavailable means that no node could answer. It says nothing about the lock.
	ErrUnavailable = &Error{"unavailable", "no node answers"}
	// ErrLost means that the hold has been broken, or could not be renewed in time.
	ErrLost = &Error{"lost", "the lock is lost"}

	errGone = &Error{Code: "gone"}
)

func (e *Error) Error() string { return "raa: " + e.Detail }

// Is compares the codes.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}
