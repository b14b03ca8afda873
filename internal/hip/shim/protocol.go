// Package shim builds the stand-in libamdhip64 and speaks to its copies inside a program.
//
// Nothing listens. The program inherits one end of a socket pair, the door. Each of its processes
// sends a socket of its own through the door, and each thread sends one through its process's.
package shim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Device memory lies at the same addresses in every run, clear of what the sanitizers reserve.
const (
	ArenaBase  = 0x2000_0000_0000
	ArenaBytes = 256 << 30
)

const (
	doorFD       = 101 // above those that shells and test drivers pick
	doorVariable = "WAVECHECK_SOCKET"
	nameBytes    = 128
	maxWords     = 16
	textBytes    = 4096
	register     = "__hipRegister" // starts the names of the calls that compiled code makes before main
)

const (
	commandCall = iota
	commandPrint
	commandStop
)

// constants gives the C side the values that both sides must agree on.
var constants = map[string]any{
	"ARENA_BASE": ArenaBase, "ARENA_BYTES": ArenaBytes,
	"DOOR_FD": doorFD, "DOOR_VARIABLE": doorVariable, "REGISTER": register,
	"NAME_BYTES": nameBytes, "MAX_WORDS": maxWords, "TEXT_BYTES": textBytes,
	"COMMAND_CALL": commandCall, "COMMAND_PRINT": commandPrint, "COMMAND_STOP": commandStop,
}

// Door is where the processes of one program announce themselves.
type Door struct {
	ours   *net.UnixConn
	theirs *os.File
	inode  uint64
}

// NewDoor makes the socket pair.
func NewDoor() (*Door, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	door := &Door{theirs: os.NewFile(uintptr(ends[1]), "door")}
	var status unix.Stat_t
	door.ours, err = connect(os.NewFile(uintptr(ends[0]), "door"))
	if err = errors.Join(err, unix.Fstat(ends[1], &status)); err != nil {
		return nil, errors.Join(err, door.theirs.Close())
	}
	door.inode = status.Ino
	return door, nil
}

// ExtraFiles is the value for the program's exec.Cmd.
func (d *Door) ExtraFiles() []*os.File { return append(slices.Clip(inherited()), d.theirs) }

// inherited holds the descriptors below the door's that this process was started with, such as a shell's <(...).
// Naming the door in ExtraFiles would otherwise close them.
var inherited = sync.OnceValue(func() []*os.File {
	const first = 3
	files := make([]*os.File, doorFD-first)
	for i := range files {
		if flags, err := unix.FcntlInt(uintptr(first+i), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			files[i] = os.NewFile(uintptr(first+i), "inherited file")
		}
	}
	return files
})

// Variable is the entry for the program's environment.
func (d *Door) Variable() string { return doorVariable + "=" + strconv.FormatUint(d.inode, 10) }

// Close ends Accept.
func (d *Door) Close() error { return errors.Join(d.ours.Close(), d.theirs.Close()) }

// Hello is what a process says of itself.
type Hello struct {
	PID            uint64
	MajorVersion   uint64 // of the HIP that it was linked against; zero if it loaded HIP by name
	ForkedFrom     uint64 // zero unless it inherited registrations
	InheritedCalls uint64 // how many of them
	ForkedAfterUse uint64 // nonzero if its parent had used the GPU by then
}

// Process is one process of the program.
type Process struct {
	Hello
	Memory  *os.File // its address space, for ReadAt and WriteAt
	Arena   []byte   // what it sees at ArenaBase
	control *net.UnixConn
}

// Accept waits for a process to make its first HIP call.
func (d *Door) Accept() (*Process, error) {
	p := &Process{}
	files, err := receive(d.ours, &p.Hello)
	if err != nil {
		return nil, err
	}
	if len(files) != 3 {
		return nil, errors.Join(errMalformed, closeAll(files))
	}
	p.Memory = files[1]
	if p.control, err = connect(files[0]); err != nil {
		return nil, errors.Join(err, closeAll(files[1:]))
	}
	p.Arena, err = unix.Mmap(int(files[2].Fd()), 0, ArenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err = errors.Join(err, files[2].Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("mapping device memory: %w", err), p.Disconnect(), p.Memory.Close())
	}
	return p, nil
}

// Disconnect ends Next, and with it the process if it has used the GPU.
func (p *Process) Disconnect() error { return p.control.Close() }

// Release frees Memory and Arena.
func (p *Process) Release() error { return errors.Join(p.Memory.Close(), unix.Munmap(p.Arena)) }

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
	message, rights := make([]byte, binary.Size(value)), make([]byte, unix.CmsgSpace(3*4))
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
