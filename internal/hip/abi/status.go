// Package abi holds the numbers and structures of HIP's binary interface, as its headers lay them out.
package abi

import "cmp"

// Status is a hipError_t. As an error, it is one that the program is told of.
type Status int32

// The statuses that the stand-in returns.
const (
	Success                     Status = 0
	InvalidValue                Status = 1
	OutOfMemory                 Status = 2
	InvalidConfiguration        Status = 9
	InvalidPitchValue           Status = 12
	InvalidSymbol               Status = 13
	InvalidDevicePointer        Status = 17
	InvalidMemcpyDirection      Status = 21
	MissingConfiguration        Status = 52
	InvalidDeviceFunction       Status = 98
	InvalidDevice               Status = 101
	InvalidImage                Status = 200
	InvalidContext              Status = 201
	UnsupportedLimit            Status = 215
	ContextAlreadyInUse         Status = 216
	FileNotFound                Status = 301
	OperatingSystem             Status = 304
	InvalidHandle               Status = 400
	IllegalState                Status = 401
	NotFound                    Status = 500
	NotReady                    Status = 600
	PeerAccessAlreadyEnabled    Status = 704
	PeerAccessNotEnabled        Status = 705
	ContextIsDestroyed          Status = 709
	HostMemoryAlreadyRegistered Status = 712
	HostMemoryNotRegistered     Status = 713
	LaunchFailure               Status = 719
	CooperativeLaunchTooLarge   Status = 720
	NotSupported                Status = 801
	CaptureUnsupported          Status = 900
	CaptureInvalidated          Status = 901
	CaptureMerge                Status = 902
	CaptureUnmatched            Status = 903
	CaptureUnjoined             Status = 904
	CaptureImplicit             Status = 906
	CapturedEvent               Status = 907
	CaptureWrongThread          Status = 908
	GraphExecUpdateFailure      Status = 910
	Unknown                     Status = 999
)

type description struct{ name, text string }

// Programs compare and print these, so the texts are HIP's. One with no text is described by its name.
var descriptions = map[Status]description{
	Success:                     {"hipSuccess", "no error"},
	InvalidValue:                {"hipErrorInvalidValue", "invalid argument"},
	OutOfMemory:                 {"hipErrorOutOfMemory", "out of memory"},
	3:                           {"hipErrorNotInitialized", "initialization error"},
	4:                           {"hipErrorDeinitialized", "driver shutting down"},
	5:                           {name: "hipErrorProfilerDisabled"},
	6:                           {name: "hipErrorProfilerNotInitialized"},
	7:                           {name: "hipErrorProfilerAlreadyStarted"},
	8:                           {name: "hipErrorProfilerAlreadyStopped"},
	InvalidConfiguration:        {"hipErrorInvalidConfiguration", "invalid configuration argument"},
	InvalidPitchValue:           {"hipErrorInvalidPitchValue", "invalid pitch argument"},
	InvalidSymbol:               {"hipErrorInvalidSymbol", "invalid device symbol"},
	InvalidDevicePointer:        {"hipErrorInvalidDevicePointer", "invalid device pointer"},
	InvalidMemcpyDirection:      {"hipErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
	35:                          {"hipErrorInsufficientDriver", "driver version is insufficient for runtime version"},
	MissingConfiguration:        {"hipErrorMissingConfiguration", "__global__ function call is not configured"},
	53:                          {name: "hipErrorPriorLaunchFailure"},
	InvalidDeviceFunction:       {"hipErrorInvalidDeviceFunction", "invalid device function"},
	100:                         {"hipErrorNoDevice", "no ROCm-capable device is detected"},
	InvalidDevice:               {"hipErrorInvalidDevice", "invalid device ordinal"},
	InvalidImage:                {"hipErrorInvalidImage", "device kernel image is invalid"},
	InvalidContext:              {"hipErrorInvalidContext", "invalid device context"},
	202:                         {name: "hipErrorContextAlreadyCurrent"},
	205:                         {name: "hipErrorMapFailed"},
	206:                         {name: "hipErrorUnmapFailed"},
	207:                         {name: "hipErrorArrayIsMapped"},
	208:                         {name: "hipErrorAlreadyMapped"},
	209:                         {"hipErrorNoBinaryForGpu", "no kernel image is available for execution on the device"},
	210:                         {name: "hipErrorAlreadyAcquired"},
	211:                         {name: "hipErrorNotMapped"},
	212:                         {name: "hipErrorNotMappedAsArray"},
	213:                         {name: "hipErrorNotMappedAsPointer"},
	214:                         {name: "hipErrorECCNotCorrectable"},
	UnsupportedLimit:            {"hipErrorUnsupportedLimit", "limit is not supported on this architecture"},
	ContextAlreadyInUse:         {name: "hipErrorContextAlreadyInUse"},
	217:                         {name: "hipErrorPeerAccessUnsupported"},
	218:                         {name: "hipErrorInvalidKernelFile"},
	219:                         {name: "hipErrorInvalidGraphicsContext"},
	300:                         {name: "hipErrorInvalidSource"},
	FileNotFound:                {"hipErrorFileNotFound", "file not found"},
	302:                         {name: "hipErrorSharedObjectSymbolNotFound"},
	303:                         {name: "hipErrorSharedObjectInitFailed"},
	OperatingSystem:             {name: "hipErrorOperatingSystem"},
	InvalidHandle:               {"hipErrorInvalidHandle", "invalid resource handle"},
	IllegalState:                {name: "hipErrorIllegalState"},
	NotFound:                    {"hipErrorNotFound", "named symbol not found"},
	NotReady:                    {"hipErrorNotReady", "device not ready"},
	700:                         {"hipErrorIllegalAddress", "an illegal memory access was encountered"},
	701:                         {"hipErrorLaunchOutOfResources", "too many resources requested for launch"},
	702:                         {"hipErrorLaunchTimeOut", "the launch timed out and was terminated"},
	PeerAccessAlreadyEnabled:    {"hipErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
	PeerAccessNotEnabled:        {"hipErrorPeerAccessNotEnabled", "peer access has not been enabled"},
	708:                         {name: "hipErrorSetOnActiveProcess"},
	ContextIsDestroyed:          {"hipErrorContextIsDestroyed", "context is destroyed"},
	710:                         {"hipErrorAssert", "device-side assert triggered"},
	HostMemoryAlreadyRegistered: {"hipErrorHostMemoryAlreadyRegistered", "part or all of the requested memory range is already mapped"},
	HostMemoryNotRegistered:     {"hipErrorHostMemoryNotRegistered", "pointer does not correspond to a registered memory region"},
	LaunchFailure:               {"hipErrorLaunchFailure", "unspecified launch failure"},
	CooperativeLaunchTooLarge:   {"hipErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
	NotSupported:                {"hipErrorNotSupported", "operation not supported"},
	CaptureUnsupported:          {"hipErrorStreamCaptureUnsupported", "operation not permitted when stream is capturing"},
	CaptureInvalidated:          {"hipErrorStreamCaptureInvalidated", "operation failed due to a previous error during capture"},
	CaptureMerge:                {"hipErrorStreamCaptureMerge", "operation would result in a merge of separate capture sequences"},
	CaptureUnmatched:            {"hipErrorStreamCaptureUnmatched", "capture was not ended in the same stream as it began"},
	CaptureUnjoined:             {"hipErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
	905:                         {name: "hipErrorStreamCaptureIsolation"},
	CaptureImplicit:             {"hipErrorStreamCaptureImplicit", "operation would make the legacy stream depend on a capturing blocking stream"},
	CapturedEvent:               {"hipErrorCapturedEvent", "operation not permitted on an event last recorded in a capturing stream"},
	CaptureWrongThread:          {"hipErrorStreamCaptureWrongThread", "attempt to terminate a thread-local capture sequence from another thread"},
	GraphExecUpdateFailure:      {name: "hipErrorGraphExecUpdateFailure"},
	911:                         {name: "hipErrorInvalidChannelDescriptor"},
	912:                         {name: "hipErrorInvalidTexture"},
	1052:                        {name: "hipErrorRuntimeMemory"},
	1053:                        {name: "hipErrorRuntimeOther"},
}

func (s Status) describe() description {
	if known, ok := descriptions[s]; ok {
		return known
	}
	return description{"hipErrorUnknown", "unknown error"}
}

// Name is what hipGetErrorName returns.
func (s Status) Name() string { return s.describe().name }

// Error is what hipGetErrorString returns.
func (s Status) Error() string { return cmp.Or(s.describe().text, s.Name()) }

// Valid turns a check of arguments into a call's result.
func Valid(ok bool) error {
	if !ok {
		return InvalidValue
	}
	return nil
}
