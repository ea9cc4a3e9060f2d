package interp

import (
	"context"
	"fmt"
	"strconv"

	"github.com/renoir-go/renoir/display/present"
)

func (s *Session) join(ctx context.Context, addresses string) error {
	if err := s.peers.Join(ctx, addresses); err != nil {
		return err
	}
	s.out.Note(fmt.Sprintf("joined the cluster; peers: %d", len(s.peers.Peers())))
	return nil
}

func (s *Session) listPeers(context.Context, string) error {
	var rows [][]string
	for _, m := range s.peers.Members() {
		rows = append(rows, []string{m.Name, m.Address, strconv.Itoa(m.Cores), m.Platform, m.Status})
	}
	if len(rows) == 0 {
		s.say("no peers: %%join ADDR joins a cluster")
		return nil
	}
	s.out.Show(present.Table([]string{"name", "address", "cores", "platform", "status"}, rows))
	return nil
}

func (s *Session) leave(context.Context, string) error {
	if s.peers.Leave() {
		s.out.Note("left the cluster")
	} else {
		s.out.Note("this session is in no cluster")
	}
	return nil
}
