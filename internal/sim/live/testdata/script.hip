// Each wave follows a script of its own, so that one build serves any number of generated programs.
#include <hip/hip_runtime.h>

// clang 22 drops the wait of a release in this loop, which is a race of its own.
#if defined(__GFX12__)
#define WAIT_FOR_ALL "s_wait_loadcnt_dscnt 0\n s_wait_storecnt 0"
#elif defined(__GFX11__)
#define WAIT_FOR_ALL "s_waitcnt 0\n s_waitcnt_vscnt null, 0"
#else
#define WAIT_FOR_ALL "s_waitcnt 0"
#endif

enum Kind { End, Barrier, Load, Store, LoadByte, StoreByte, Signal, Await };

struct Step {
  unsigned kind, in_lds, offset, stride, lanes, value;
};

constexpr unsigned most_steps = 32;

template <class Bytes>
__device__ unsigned access(const Step &step, Bytes &memory, unsigned lane) {
  unsigned at = step.offset + lane * step.stride;
  switch (step.kind) {
    case Load: return *(unsigned *)&memory[at];
    case LoadByte: return memory[at];
    case Store: *(unsigned *)&memory[at] = step.value; break;
    case StoreByte: memory[at] = step.value; break;
  }
  return 0;
}

template <bool Signals>
__device__ void follow(const Step *__restrict__ scripts, unsigned char *global, unsigned *flags, unsigned *sums) {
  __shared__ alignas(4) unsigned char lds[8192];
  unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, sum = 0;
  for (unsigned i = threadIdx.x; i < sizeof lds / 4; i += blockDim.x) ((unsigned *)lds)[i] = 0;
  __syncthreads();
  const Step *script = scripts + most_steps * __builtin_amdgcn_readfirstlane(thread / warpSize);
#pragma nounroll
  for (unsigned i = 0; i < most_steps; ++i) {
    Step step = script[i];
    if (step.kind == Barrier) {
      __syncthreads();
    } else if (Signals && step.kind == Signal) {
      __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
      asm volatile(WAIT_FOR_ALL ::: "memory");
      __scoped_atomic_store_n(flags + step.offset, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    } else if (Signals && step.kind == Await) {
      while (!__scoped_atomic_load_n(flags + step.offset, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) {}
    } else if (lane < step.lanes && step.in_lds) {
      sum = 31 * sum + access(step, lds, lane);
      asm volatile("; keeps the two spaces apart");
    } else if (lane < step.lanes) {
      sum = 31 * sum + access(step, global, lane);
    }
  }
  sums[thread] = sum;
}

// wavecheck: grid=3 block=128 args=(scripts, global, flags, sums)
// wavecheck: buffer scripts u32[4096]
// wavecheck: buffer global u8[8192]
// wavecheck: buffer flags u32[64]
// wavecheck: buffer sums u32[1024]
__global__ void with_barriers(const Step *__restrict__ scripts, unsigned char *global, unsigned *flags, unsigned *sums) {
  follow<false>(scripts, global, flags, sums);
}

// wavecheck: grid=3 block=128 args=(scripts, global, flags, sums)
// wavecheck: buffer scripts u32[4096]
// wavecheck: buffer global u8[8192]
// wavecheck: buffer flags u32[64]
// wavecheck: buffer sums u32[1024]
__global__ void with_flags(const Step *__restrict__ scripts, unsigned char *global, unsigned *flags, unsigned *sums) {
  follow<true>(scripts, global, flags, sums);
}
