package cluster_test

import (
	"os"
	"testing"

	"github.com/renoir-go/renoir/cluster"
)

// The tests start this same executable as their peers and sessions.
const roleVariable = "RENOIR_TEST_ROLE"

func TestMain(m *testing.M) {
	cluster.RunChildRole()
	switch os.Getenv(roleVariable) {
	case "peer":
		os.Exit(cluster.PeerCommand(os.Args[1:], os.Stderr))
	}
	os.Exit(m.Run())
}
