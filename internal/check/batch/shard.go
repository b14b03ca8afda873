package batch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Shard returns the part of a job that falls to shard index, from 1, of count.
// Shards that only sample each take some seeds of every launch; otherwise they take the launches in turn.
func Shard(specs []*launch.Spec, options check.Options, index, count int) ([]*launch.Spec, check.Options) {
	if options.SampleOnly {
		options.Shard, options.Shards = index-1, count
		return specs, options
	}
	var own []*launch.Spec
	for i := index - 1; i < len(specs); i += count {
		own = append(own, specs[i])
	}
	return own, options
}

// Digest identifies a job, so that shards of different ones are never merged.
// It leaves out the paths and the budgets, which may differ from one machine to the next.
func Digest(specs []*launch.Spec, o check.Options) string {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, o.SampleOnly, o.Samples, o.Seed, o.Tearing, slices.Sorted(slices.Values(o.Without)), o.Deterministic, o.Outcomes)
	var previous *codeobj.Object
	for _, spec := range specs {
		if object := spec.Kernel().Object; object != previous {
			_, _ = fmt.Fprintln(hash, object.Digest())
			previous = object
		}
		_, _ = fmt.Fprintln(hash, spec.Name(), spec)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
