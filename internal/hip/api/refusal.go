package api

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// refusal is the status of a launch that HIP does not accept, with the reason that HIP keeps to itself.
type refusal struct {
	status abi.Status
	why    string
	how    string // to launch it instead
}

func (r *refusal) Error() string { return r.why }

func (r *refusal) Unwrap() error { return r.status }

func exceeds(status abi.Status, asked, limit uint64, what string) error {
	return &refusal{status, fmt.Sprintf("it asks for %d %s, and the limit is %d", asked, what, limit), fmt.Sprintf("with at most %d %s", limit, what)}
}

// refusedLaunch counts the times that one kernel was refused for one kind of reason, and the program did not learn of it.
type refusedLaunch struct {
	found    *verdict.FoundError
	function pointer
	status   abi.Status
	returned bool // to the program, which <<<>>> does not do
	unread   int
}

// refuse keeps the refusal of a launch until the program shows that it knows.
func (c *call) refuse(r launchRequest, err error) error {
	status, isStatus := errors.AsType[abi.Status](err)
	if !isStatus {
		return err
	}
	returned := !c.inChevrons
	i := slices.IndexFunc(c.refused, func(known *refusedLaunch) bool {
		return known.function == r.function && known.status == status && known.returned == returned
	})
	if i < 0 {
		i, c.refused = len(c.refused), append(c.refused, &refusedLaunch{function: r.function, status: status, returned: returned})
	}
	refused := c.refused[i]
	if refused.unread++; refused.unread == 1 {
		reason, _ := errors.AsType[*refusal](err)
		refused.found = c.describeRefusal(r, cmp.Or(reason, &refusal{status, status.Error(), "as HIP accepts"}))
	}
	c.unread = append(c.unread, refused)
	return err
}

func (c *call) describeRefusal(r launchRequest, reason *refusal) *verdict.FoundError {
	found := &verdict.FoundError{Kernel: "a kernel", Launch: fmt.Sprintf("grid=%s block=%s", plan.Extent(r.grid), plan.Extent(r.block))}
	if f, err := c.function(r.function); err == nil {
		found.Kernel, found.Location = f.ShortName(), cmp.Or(f.Declaration(), f.Object.Location(f.Address))
	}
	found.Kind, found.Severity = finding.RefusedLaunch, finding.Error
	found.Message = fmt.Sprintf("the program never learns that a launch of %s is refused", found.Kernel)
	found.Cause = fmt.Sprintf("%s, so HIP gives %s and runs nothing", reason.why, reason.status.Name())
	if !c.inChevrons {
		// What the program does with a result cannot be seen from here.
		found.Severity = finding.Warning
		found.Message = fmt.Sprintf("%s refuses a launch of %s, and nothing shows that the program checks the result", c.name, found.Kernel)
	}
	found.Advise(finding.Remedy{Action: finding.MendLaunch, Subject: reason.how})
	return found
}

// Findings returns those that did not stop the process. It is for when that has ended.
func (p *Runtime) Findings() (found []*verdict.FoundError) {
	for _, refused := range p.refused {
		if refused.unread > 0 {
			found = append(found, refused.found)
		}
	}
	return found
}

var errorCalls = calls{
	"hipGetLastError":    (*call).takeLastError,
	"hipExtGetLastError": (*call).takeLastResult,
	"hipPeekAtLastError": (*call).peekAtLastError,
	"hipGetErrorName":    func(c *call, s abi.Status) (pointer, error) { return c.spell(s, s.Name()), nil },
	"hipGetErrorString":  func(c *call, s abi.Status) (pointer, error) { return c.spell(s, s.Error()), nil },
	"hipDrvGetErrorName": func(c *call, s abi.Status, result pointer) error { return put(c, result, c.spell(s, s.Name())) },
	"hipDrvGetErrorString": func(c *call, s abi.Status, result pointer) error {
		return put(c, result, c.spell(s, s.Error()))
	},
}

// spell returns a text for a status. A program that asks has seen the launches that returned it.
func (c *call) spell(status abi.Status, text string) pointer {
	for _, refused := range c.refused {
		if refused.returned && refused.status == status {
			refused.unread = 0
		}
	}
	return c.constant(text)
}

// remember keeps the status of a call for the thread to ask about.
func (c *call) remember(status abi.Status) {
	c.lastResult, c.inChevrons = status, c.inChevrons && c.name == "__hipPopCallConfiguration"
	switch {
	case status != abi.Success && status != abi.NotReady:
		c.lastError = status
	case c.version < 7:
		// Before HIP 7, a call that succeeds clears the last error, and with it all word of a refusal.
		c.lastError, c.unread = status, nil
	}
}

func (c *call) peekAtLastError() (uint64, error) {
	for _, refused := range c.unread {
		refused.unread = max(0, refused.unread-1)
	}
	c.unread = nil
	return uint64(c.lastError), nil
}

func (c *call) takeLastError() (uint64, error) {
	defer func() { c.lastError = abi.Success }()
	return c.peekAtLastError()
}

// takeLastResult gives the status of the newest call, even if that is a success.
func (c *call) takeLastResult() (uint64, error) {
	result := c.lastResult
	if c.lastResult = abi.Success; result == abi.Success || result != c.lastError {
		return uint64(result), nil
	}
	return c.takeLastError()
}
