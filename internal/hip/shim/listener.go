package shim

import (
	"crypto/rand"
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// Listener is where the processes of one run announce themselves. Its socket is abstract, and so leaves no file.
// An inherited descriptor would not do: Python's subprocess and mpirun close those.
type Listener struct {
	socket *net.UnixListener
	name   string
}

// Listen starts to listen under a new name.
func Listen() (*Listener, error) {
	name := "wavecheck-" + rand.Text()
	socket, err := net.ListenUnix("unixpacket", &net.UnixAddr{Name: "@" + name})
	return &Listener{socket, name}, err
}

// Variable is the entry for the program's environment.
func (l *Listener) Variable() string { return socketVariable + "=" + l.name }

// Close ends Accept.
func (l *Listener) Close() error { return l.socket.Close() }

// Accept waits for the first HIP call of a process that is welcome. Any other is turned away unread.
func (l *Listener) Accept(welcome func(pid int) bool) (*Process, error) {
	for {
		control, err := l.socket.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if peer, err := peerOf(control); err == nil && welcome(int(peer.Pid)) {
			return &Process{PID: uint64(peer.Pid), control: control}, nil
		}
		if err := control.Close(); err != nil {
			return nil, err
		}
	}
}

func peerOf(connection *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := connection.SyscallConn()
	if err != nil {
		return nil, err
	}
	failure := raw.Control(func(descriptor uintptr) {
		peer, err = unix.GetsockoptUcred(int(descriptor), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return peer, errors.Join(failure, err)
}
