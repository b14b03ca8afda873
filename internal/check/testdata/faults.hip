// Failures that one step shows.
#include "common.h"

#if defined(__GFX12__) || defined(__GFX11__)
#define ASM_LOAD "global_load_b32 %0, %1, off\n"
#else
#define ASM_LOAD "global_load_dword %0, %1, off\n"
#endif
#if defined(__GFX12__)
#define WAIT(n) "s_wait_loadcnt " #n "\n"
#else
#define WAIT(n) "s_waitcnt vmcnt(" #n ")\n"
#endif

// wavecheck: grid=1 block=1
// want *: wait-hazard ~ put the load and its wait in one asm statement
KERNEL use_before_wait() {
  unsigned v;
  asm volatile(ASM_LOAD "v_add_f32 %0, %0, %0\n" WAIT(0) : "=&v"(v) : "v"(&MINE));
}

// wavecheck: grid=1 block=1
// want *: wait-hazard
KERNEL wait_for_too_few() {
  unsigned v;
  asm volatile(ASM_LOAD WAIT(1) "v_add_f32 %0, %0, %0\n" WAIT(0) : "=&v"(v) : "v"(&MINE));
}

// wavecheck: grid=1 block=1
// want gfx1201: wait-hazard
KERNEL load_over_load() {
  unsigned v;
  asm volatile(ASM_LOAD ASM_LOAD WAIT(0) : "=&v"(v) : "v"(&MINE));
}

// wavecheck: grid=1 block=64 args=(out)
// wavecheck: buffer out u32[63]
// want *: bad-access ~ 4 bytes are out of bounds, at offset 252 of out, which has 252 bytes
KERNEL past_the_end(unsigned *out) { out[threadIdx.x] = 1; }

// wavecheck: grid=1 block=1 args=(null)
// want *: bad-access ~ far from every allocation
KERNEL null_pointer(unsigned *p) { *p = 1; }

// wavecheck: grid=1 block=1 args=(data, 2)
// want *: bad-access ~ misaligned
KERNEL misaligned_atomic(char *p, int offset) { atomicAdd((unsigned *)(p + offset), 1u); }

// wavecheck: grid=1 block=1 args=(16)
// want *: bad-access ~ of LDS
KERNEL past_the_end_of_lds(int index) {
  __shared__ unsigned words[4];
  words[index] = 1;
  KEEP_ORDER;
  flag = words[threadIdx.x];
}

// wavecheck: grid=1 block=1 args=(1)
// want *: bad-access ~ the launch gives the kernel no dynamic LDS
KERNEL lacks_dynamic_lds(int index) {
  __shared__ unsigned own[4];
  extern __shared__ unsigned given[];
  own[index] = given[index] = 1;
  KEEP_ORDER;
  flag = own[threadIdx.x] + given[threadIdx.x];
}

// wavecheck: grid=2 block=1
// want *: bad-access ~ make it wait
KERNEL index_read_too_early() {
  if (blockIdx.x == 0) STORE(&flag, 1, RELEASE, AGENT);
  else *(volatile unsigned *)&data[(int)LOAD(&flag, ACQUIRE, AGENT) * 100000 - 100000] = 1;
}

__device__ unsigned char letter = 'x';

// wavecheck: grid=2 block=1
// wavecheck: expect letter = 122
KERNEL atomic_on_one_byte() { __scoped_atomic_fetch_add(&letter, 1, RELAXED, AGENT); }

// wavecheck: grid=1 block=64
// want gfx90a gfx942: assertion ~ waves here have 64 lanes
KERNEL assumes_32_lanes() { assert(__ballot(1) >> 32 == 0); }

// wavecheck: grid=1 block=1
// want *: assertion
KERNEL lds_starts_as_junk() {
  __shared__ unsigned sum;
  assert(atomicAdd(&sum, 1u) == 0);
}

// wavecheck: grid=2 block=1
// want *: unsupported
KERNEL unknown_instruction_in_one_schedule() {
  if (atomicAdd(&flag, 1u) != blockIdx.x) asm volatile(".long 0xffffffff");
}
