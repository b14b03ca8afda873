// Package shim builds the stand-in libamdhip64 and speaks to its copies inside a program.
//
// Each process connects to the run's listener, and each of its threads sends a socket through that connection.
package shim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	socketVariable   = "WAVECHECK_SOCKET"
	pythonVariable   = "WAVECHECK_PYTHON"
	topologyVariable = "WAVECHECK_TOPOLOGY"
	nameBytes        = 128
	maxWords         = 16
	textBytes        = 4096
	register         = "__hipRegister" // starts the names of the calls that compiled code makes before main
)

const (
	commandCall = iota
	commandPrint
	commandStop
)

// constants gives the C side the values that both sides must agree on.
var constants = map[string]any{
	"ARENA_BASE": ArenaBase, "ARENA_BYTES": ArenaBytes,
	"SOCKET_VARIABLE": socketVariable, "PYTHON_VARIABLE": pythonVariable, "TOPOLOGY_VARIABLE": topologyVariable, "REGISTER": register,
	"NAME_BYTES": nameBytes, "MAX_WORDS": maxWords, "TEXT_BYTES": textBytes,
	"COMMAND_CALL": commandCall, "COMMAND_PRINT": commandPrint, "COMMAND_STOP": commandStop,
}

// Hello is what a process says of itself.
type Hello struct {
	MajorVersion   uint64 // of the HIP that it was linked against; zero if it loaded HIP by name
	ForkedFrom     uint64 // zero unless it inherited registrations
	InheritedCalls uint64 // how many of them
	ForkedAfterUse uint64 // nonzero if its parent had used the GPU by then
}

// Process is one process of the program.
type Process struct {
	Hello
	PID     uint64
	Memory  *os.File // its address space, for ReadAt and WriteAt
	control *net.UnixConn
}

// Greet gives the process its device memory, and sets Hello and Memory. It fails if the process has gone.
func (p *Process) Greet(arena *Arena) error {
	if _, _, err := p.control.WriteMsgUnix([]byte{0}, unix.UnixRights(arena.descriptor), nil); err != nil {
		return err
	}
	files, err := receive(p.control, &p.Hello)
	if err != nil || len(files) != 1 {
		return errors.Join(errMalformed, err, closeAll(files))
	}
	p.Memory = files[0]
	return nil
}

// Disconnect ends Greet and Next, and with them the process if it has used the GPU.
func (p *Process) Disconnect() error { return p.control.Close() }

// Next waits for a new thread, or returns nil when the process has carried out its oldest command.
func (p *Process) Next() (*Thread, error) {
	files, err := receive(p.control, new(uint64))
	if err != nil || len(files) == 0 {
		return nil, err
	}
	socket, err := connect(files[0])
	return &Thread{socket}, errors.Join(err, closeAll(files[1:]))
}

// Command is something for the process to do, on a thread that the shim keeps for the purpose.
type Command struct {
	kind     uint64
	operands [4]uint64
	text     []byte
}

// Call is the command to call one of the program's functions with up to three arguments.
func Call(function uint64, arguments ...uint64) Command {
	command := Command{kind: commandCall, operands: [4]uint64{function}}
	copy(command.operands[1:], arguments)
	return command
}

// Print returns the commands to write text through the program's own stdout or stderr.
func Print(text []byte, toStderr bool) []Command {
	var stream uint64
	if toStderr {
		stream = 1
	}
	var commands []Command
	for len(text) > 0 {
		size := min(len(text), textBytes)
		commands = append(commands, Command{commandPrint, [4]uint64{stream, uint64(size)}, text[:size]})
		text = text[size:]
	}
	return commands
}

// Stop is the command to flush stdout and exit.
func Stop() Command { return Command{kind: commandStop} }

// Send passes a command on.
func (p *Process) Send(c Command) error {
	message := binary.NativeEndian.AppendUint64(nil, c.kind)
	for _, operand := range c.operands {
		message = binary.NativeEndian.AppendUint64(message, operand)
	}
	_, err := p.control.Write(append(message, c.text...))
	return err
}

// Thread is one thread of a process.
type Thread struct{ socket *net.UnixConn }

// Request is one call. An argument of up to 8 bytes takes a word, whose other bits are arbitrary.
type Request struct {
	Name  string
	Words []uint64
}

// Registers reports whether the call only announces device code or a symbol in it.
func (r Request) Registers() bool { return strings.HasPrefix(r.Name, register) }

// Receive waits for the thread's next call.
func (t *Thread) Receive() (Request, error) {
	var message [nameBytes + 8*maxWords]byte
	if _, err := io.ReadFull(t.socket, message[:]); err != nil {
		return Request{}, err
	}
	name, _, _ := bytes.Cut(message[:nameBytes], []byte{0})
	request := Request{Name: string(name), Words: make([]uint64, maxWords)}
	_, err := binary.Decode(message[nameBytes:], binary.NativeEndian, request.Words)
	return request, err
}

// Reply lets the call return.
func (t *Thread) Reply(result uint64) error {
	return binary.Write(t.socket, binary.NativeEndian, result)
}

// Close ends Receive.
func (t *Thread) Close() error { return t.socket.Close() }

var errMalformed = errors.New("the program wrote to the simulator's socket, or ran out of file descriptors")

// connect takes over a socket.
func connect(file *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errMalformed, conn.Close())
	}
	return socket, nil
}

// receive reads one message into a value, and returns the files that came with it.
func receive(socket *net.UnixConn, value any) ([]*os.File, error) {
	message, rights := make([]byte, binary.Size(value)), make([]byte, unix.CmsgSpace(4))
	size, rightsSize, _, _, err := socket.ReadMsgUnix(message, rights)
	if err != nil {
		return nil, err
	}
	files, err := parseRights(rights[:rightsSize])
	if err != nil || size != len(message) {
		return nil, errors.Join(errMalformed, err, closeAll(files))
	}
	_, err = binary.Decode(message, binary.NativeEndian, value)
	return files, err
}

func parseRights(rights []byte) ([]*os.File, error) {
	messages, err := unix.ParseSocketControlMessage(rights)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	files := make([]*os.File, len(descriptors))
	for i, descriptor := range descriptors {
		files[i] = os.NewFile(uintptr(descriptor), "received file")
	}
	return files, err
}

func closeAll(files []*os.File) (err error) {
	for _, file := range files {
		err = errors.Join(err, file.Close())
	}
	return err
}
