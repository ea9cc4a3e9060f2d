package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
)

// Connection is the file in which Jupyter tells a kernel where to listen.
type Connection struct {
	Transport       string `json:"transport"`
	IP              string `json:"ip"` // for ipc, the start of the sockets' paths
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	StdinPort       int    `json:"stdin_port"`
	IOPubPort       int    `json:"iopub_port"`
	HeartbeatPort   int    `json:"hb_port"`
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"`
	CurveSecretKey  string `json:"curve_secretkey,omitempty"`
}

// ReadConnection reads and checks a connection file.
func ReadConnection(path string) (Connection, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, fmt.Errorf("cannot read the connection file: %w", err)
	}
	c := Connection{Transport: "tcp", SignatureScheme: "hmac-sha256"}
	err = json.Unmarshal(text, &c)
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return Connection{}, fmt.Errorf("connection file %s: %w", path, err)
	}
	return c, nil
}

func (c Connection) check() error {
	switch {
	case c.Transport != "tcp" && c.Transport != "ipc":
		return fmt.Errorf("the transport is %q, not tcp or ipc", c.Transport)
	case c.IP == "":
		return errors.New("it has no ip")
	case min(c.ShellPort, c.ControlPort, c.StdinPort, c.IOPubPort, c.HeartbeatPort) <= 0:
		return errors.New("it needs shell_port, control_port, stdin_port, iopub_port and hb_port")
	case c.CurveSecretKey != "":
		return errors.New("it asks for CurveZMQ encryption, which this kernel does not have")
	}
	return nil
}

// Listeners are the kernel's five open ports.
type Listeners struct {
	Shell, Control, Stdin, IOPub, Heartbeat net.Listener
}

// Listen opens all the ports, or none.
func (c Connection) Listen() (Listeners, error) {
	var opened []net.Listener
	for _, port := range []int{c.ShellPort, c.ControlPort, c.StdinPort, c.IOPubPort, c.HeartbeatPort} {
		l, err := c.listen(port)
		if err != nil {
			for _, l := range opened {
				_ = l.Close()
			}
			return Listeners{}, err
		}
		opened = append(opened, l)
	}
	return Listeners{
		Shell:     opened[0],
		Control:   opened[1],
		Stdin:     opened[2],
		IOPub:     opened[3],
		Heartbeat: opened[4],
	}, nil
}

func (c Connection) listen(port int) (net.Listener, error) {
	if c.Transport == "ipc" {
		path := c.IP + "-" + strconv.Itoa(port)
		// A kernel that was killed leaves its sockets where its successor must listen.
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(path)
		}
		return net.Listen("unix", path)
	}
	host := c.IP
	if host == "*" {
		host = ""
	}
	return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}
