package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/discover"
	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/local"
	"github.com/renoir-go/renoir/cluster/internal/roster"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
)

// A membership is a session's stay in one cluster.
type membership struct {
	roster     *roster.Roster
	local      local.Peers
	stopSearch func()
}

func newMembership(key secret.Key) (*membership, error) {
	endpoint, err := link.NewEndpoint(key, link.NewIdentity("a session", engine.Version()))
	if err != nil {
		return nil, err
	}
	return &membership{roster: roster.New(endpoint), stopSearch: func() {}}, nil
}

func (m *membership) close() {
	m.stopSearch()
	m.roster.Close()
	m.local.Stop()
}

// startLocal makes a cluster of child processes, under a key of its own.
func startLocal(ctx context.Context, count, cores int, budget engine.Size) (*membership, error) {
	key := secret.Generate()
	m, err := newMembership(key)
	if err != nil {
		return nil, err
	}
	m.local, err = local.Start(ctx, key, count, cmp.Or(cores, runtime.GOMAXPROCS(0)), budget)
	if err == nil {
		err = m.join(ctx, m.local.Addresses())
	}
	if err == nil {
		err = m.await(ctx, count, defaultWaitTimeout, nil, func(string) {})
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func joinRemote(ctx context.Context, config Config, note func(string)) (_ *membership, err error) {
	seeds, err := splitAddresses(config.Join)
	if err != nil {
		return nil, err
	}
	key, err := secret.Load(config.KeyFile)
	if err != nil {
		return nil, err
	}
	m, err := newMembership(key)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	if config.Discover != "" {
		if err := m.search(ctx, config.Discover); err != nil {
			return nil, err
		}
	}
	if config.WaitPeers > 0 {
		err = m.await(ctx, config.WaitPeers, cmp.Or(config.WaitTimeout, defaultWaitTimeout), seeds, note)
	} else {
		err = m.join(ctx, seeds)
	}
	if err != nil {
		return nil, err
	}
	m.noteUnusable(note)
	if len(m.roster.Members()) == 0 {
		note(fmt.Sprintf("no peer of cluster %s has been found yet; jobs will use those that appear", config.Discover))
	}
	return m, nil
}

// search looks for the cluster once, and then goes on in the background.
func (m *membership) search(ctx context.Context, cluster string) error {
	once := func(ctx context.Context) error {
		addresses, err := discover.Search(ctx, cluster)
		for _, address := range addresses {
			m.roster.Hint(address)
		}
		return err
	}
	if err := once(ctx); err != nil {
		return err
	}
	life, stop := context.WithCancel(context.Background())
	var searching sync.WaitGroup
	searching.Go(func() {
		for {
			select {
			case <-life.Done():
				return
			case <-time.After(discover.Interval):
				_ = once(life) // an interface that is down may come back
			}
		}
	})
	m.stopSearch = func() {
		stop()
		searching.Wait()
	}
	return nil
}

// join tries each seed, and the peers that they know, once.
// It fails, and forgets the seeds, if it reaches none of them.
func (m *membership) join(ctx context.Context, seeds []string) error {
	for _, seed := range seeds {
		m.roster.Seed(seed)
	}
	if err := m.roster.Settle(ctx); err != nil {
		return err
	}
	err := m.allFailed(seeds, func(error) bool { return true })
	if err != nil {
		for _, seed := range seeds {
			m.roster.Unseed(seed)
		}
	}
	return err
}

// allFailed returns the seeds' failures, if each has one that counts.
func (m *membership) allFailed(seeds []string, counts func(error) bool) error {
	var failures []error
	for _, seed := range seeds {
		err := m.roster.Failure(seed)
		if err == nil || !counts(err) {
			return nil
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			err = fmt.Errorf("%w; is a peer running there? For other machines it needs -listen 0.0.0.0", err)
		}
		failures = append(failures, fmt.Errorf("cannot join %s: %w", seed, err))
	}
	return errors.Join(failures...)
}

// await returns once count peers are alive. Seeds that are not up yet are
// waited for, but not those that have refused.
func (m *membership) await(
	ctx context.Context, count int, timeout time.Duration, seeds []string, note func(string),
) error {
	for _, seed := range seeds {
		m.roster.Seed(seed)
	}
	var alive int
	var refusal error
	waitFor := func(limit time.Duration) error {
		ctx, cancel := link.WithTimeout(ctx, limit)
		defer cancel()
		return m.roster.Await(ctx, func(members []roster.Member) bool {
			alive = 0
			for _, member := range members {
				if member.Status == roster.Alive {
					alive++
				}
			}
			if alive < count {
				refusal = m.allFailed(seeds, link.Permanent)
			}
			return alive >= count || refusal != nil
		})
	}
	const noteDelay = time.Second
	err := waitFor(min(noteDelay, timeout))
	if err != nil && ctx.Err() == nil && timeout > noteDelay {
		note(fmt.Sprintf("waiting up to %v for peers: %d of %d so far", timeout, alive, count))
		err = waitFor(timeout - noteDelay)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		summary := fmt.Sprintf("found only %d of %d peers in %v (-wait-timeout changes that)", alive, count, timeout)
		lines := []string{summary}
		m.noteUnusable(func(line string) { lines = append(lines, line) })
		return errors.New(strings.Join(lines, "\n"))
	case refusal != nil:
		return refusal
	}
	return m.roster.Settle(ctx)
}

func (m *membership) noteUnusable(note func(string)) {
	for _, member := range m.roster.Members() {
		switch member.Status {
		case roster.Unreachable:
			note(fmt.Sprintf("cannot use the peer at %s: %v", member.Address, member.Cause))
		case roster.Duplicate:
			note(fmt.Sprintf("cannot use the peer at %s: duplicate name; an older peer is called %s",
				member.Address, member.Name))
		}
	}
}
