// Runs a job under a lock of the Go client. harness/languages.py describes it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"raa"
)

type orders struct {
	Nodes                    []string
	Token, Lock, Job, Label  string
	TTL, Wait, Cancel, Limit *int
	Shared                   bool
	Tasks, Times             int
}

func milliseconds(count *int) time.Duration { return time.Duration(*count) * time.Millisecond }

func (o orders) options() []raa.Option {
	var options []raa.Option
	if o.TTL != nil {
		options = append(options, raa.TTL(milliseconds(o.TTL)))
	}
	if o.Wait != nil {
		options = append(options, raa.Wait(milliseconds(o.Wait)))
	}
	if o.Limit != nil {
		options = append(options, raa.Limit(*o.Limit))
	}
	if o.Shared {
		options = append(options, raa.Shared())
	}
	if o.Label != "" {
		options = append(options, raa.Label(o.Label))
	}
	return options
}

func runJob(client *raa.Client, o orders) error {
	ctx := context.Background()
	if o.Cancel != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, milliseconds(o.Cancel))
		defer cancel()
	}
	hold, err := client.Lock(ctx, o.Lock, o.options()...)
	if err != nil || o.Job == "" {
		if err == nil {
			err = hold.Unlock()
		}
		return err
	}
	job := exec.Command("sh", "-c", o.Job)
	job.Env = append(os.Environ(), fmt.Sprint("RAA_TOKEN=", hold.Token), fmt.Sprint("RAA_SLOT=", hold.Slot),
		"RAA_LOCK="+o.Lock)
	job.Stdout, job.Stderr, job.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := job.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- job.Wait() }()
	select {
	case <-ended:
	case <-hold.Context().Done():
		fmt.Println("told with", time.Until(hold.Deadline()).Milliseconds(), "ms left")
		_ = syscall.Kill(-job.Process.Pid, syscall.SIGKILL)
		<-ended
	}
	return hold.Unlock()
}

func check(err error) {
	var known *raa.Error
	if errors.As(err, &known) {
		fmt.Printf("%s: %s\n", known.Code, known.Detail)
	} else if errors.Is(err, context.DeadlineExceeded) {
		fmt.Println("cancelled:", err)
	} else if err != nil {
		panic(err)
	}
	if err != nil {
		os.Exit(1)
	}
}

func main() {
	o := orders{Tasks: 1, Times: 1}
	check(json.Unmarshal([]byte(os.Args[1]), &o))
	client, err := raa.New(raa.Config{Nodes: o.Nodes, Token: o.Token})
	check(err)
	var tasks sync.WaitGroup
	for task := 0; task < o.Tasks; task++ {
		tasks.Add(1)
		go func() {
			defer tasks.Done()
			for turn := 0; turn < o.Times; turn++ {
				check(runJob(client, o))
			}
		}()
	}
	tasks.Wait()
}
