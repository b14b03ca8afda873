#include "common.h"

__device__ int flag, flags[64];
struct Mailbox { int request, answer, epoch; };

__global__ void plain(int *p) {
  while (!p[TID]) RELOAD();  // want warning
}

__global__ void hoisted(int *p, int *out) {
  while (!p[TID]) SLEEP();  // want any
  *out = 1;
}

__global__ void hoisted_uniform(int *out) {
  while (flag != 3) SLEEP();  // want any
  *out = 1;
}

__global__ void hoisted_past_a_sleep(const int *__restrict__ p, int *out) {
  while (!p[TID]) SLEEP();  // want warning
  *out = 1;
}

#ifdef __GFX12__
#define SCALAR_LOAD "s_load_b32 %0, %1, 0\n s_wait_kmcnt 0"
#else
#define SCALAR_LOAD "s_load_dword %0, %1, 0\n s_waitcnt lgkmcnt(0)"
#endif

__global__ void scalar() {
  int seen;
  do asm volatile(SCALAR_LOAD : "=s"(seen) : "s"(&flag));  // want error
  while (!seen);
}

__global__ void nontemporal(int *p) {
  while (__builtin_nontemporal_load(p + TID) < 5) RELOAD();  // want warning on gfx1*
}

__global__ void workgroup_scope(int *p) {
  while (!__scoped_atomic_load_n(p, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP)) {}  // want warning on gfx9* gfx10* gfx1250 cumode
}

__global__ void of_64_bits(u64 *p, u64 step) {
  while (p[TID] + 8 < step) RELOAD();  // want warning
}

__global__ void of_one_byte(unsigned char *p) {
  while (!(p[TID] & 4)) RELOAD();  // want warning
}

__global__ void whole_wave(int *p) {
  while (__any(p[TID] == 0)) RELOAD();  // want warning
}

__global__ void with_timeout(int *p, int *out) {
  bool seen = false;
#pragma nounroll
  for (int i = 0; i < 100000 && !seen; i++) {
    seen = p[TID];  // want warning
    RELOAD();
  }
  assert(seen);
}

__global__ void with_deadline(int *p) {
  for (u64 start = __builtin_readcyclecounter(); !p[TID];) {  // want warning
    RELOAD();
    if (__builtin_readcyclecounter() - start > 1000000) __builtin_trap();
  }
}

__global__ void fence_only_now_and_then(int *p) {
  for (unsigned spins = 1; !p[TID]; spins++) {  // want warning
    RELOAD();
    if (spins % 1024 == 0) FENCE(ACQUIRE);
  }
}

__global__ void for_each_round(int *p, int *out, int rounds) {
#pragma nounroll
  for (int round = 0; round < rounds; round++) {
    while (p[round] != round) RELOAD();  // want warning
    out[round] = 1;
  }
}

__global__ void for_every_peer(int peers) {
  for (bool ready = false; !ready;) {
    RELOAD();
    ready = true;
#pragma nounroll
    for (int i = 0; i < peers; i++) ready &= flags[i + TID] != 0;  // want warning
  }
}

__global__ void while_asking(Mailbox *m) {
  do {
    STORE(&m[TID].request, 1);
    RELOAD();
  } while (!m[TID].answer);  // want warning
}

__global__ void while_working(int *stop, int *out) {
  for (int i = 0; !stop[TID]; i++) out[i] = i;  // want warning
}

__global__ void grid_barrier(int *count) {
  if (TID == 0) {
    atomicAdd(count, 1);
    while (*count < gridDim.x) RELOAD();  // want warning
  }
}

__global__ void across_workgroups() {
  if (blockIdx.x == 0) STORE(&flag, 1);
  else
    while (!__scoped_atomic_load_n(&flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_WVFRNT)) {}  // want warning
}

__global__ void before_a_swap(int *lock) {
  if (TID == 0) do {
    while (*lock) RELOAD();  // want warning
  } while (atomicExch(lock, 1));
}

// The rest are correct.

__global__ void atomic(int *p) {
  while (!LOAD(p + TID)) SLEEP();
}

__global__ void by_volatile(volatile int *p) {
  while (!p[TID]) {}
}

__global__ void by_read_modify_write(int *p) {
  while (atomicMax(p + TID, 0) == 0) {}
}

__global__ void fence_on_every_turn(int *p) {
  while (!p[TID]) { FENCE(ACQUIRE); RELOAD(); }
}

__global__ void fence_unless_done(int *p, int *out) {
  for (int i = 0;; i++) {
    if (p[TID]) break;
    __threadfence();
    STORE(out, i);
  }
}

__global__ void in_lds() {
  __shared__ int ready;
  while (!ready) RELOAD();
}

__global__ void within_the_workgroup() {
  if (TID == 64) __scoped_atomic_store_n(&flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP);
  if (TID == 0)
    while (!__scoped_atomic_load_n(&flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
}

__global__ void reloads_what_it_waits_for(Mailbox *m) {
  while (LOAD(&m->answer) != m->epoch) RELOAD();
}

__global__ void reloads_the_pointer(int **p) {
  while (!LOAD(p[TID])) RELOAD();
}

__global__ void reloads_its_bound(int *count, int *out) {
  for (int i = TID; i < *count; i += 64) out[i] = i;
}

__global__ void looks_in_passing(int *error, int *out, int n) {
  for (int i = TID; i < n && !*error; i += 64) out[i] = i;
}

__global__ void counts_in_memory(int *count, int *out) {
  while (count[TID] > 0) {
    count[TID]--;
    *out = 1;
  }
}

__global__ void follows_a_list(const int *next, int *out) {
  int node = TID;
  while (next[node] >= 0) node = next[node];
  out[TID] = node;
}

__global__ void searches(const int *keys, int *out, int key) {
  int i = TID;
  while (keys[i] != key) i++;
  out[TID] = i;
}

__global__ void bubble_sorts(int *keys, int n) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = 1; i < n; i++)
      if (int a = keys[i - 1], b = keys[i]; a > b) keys[i - 1] = b, keys[i] = a, changed = true;
  }
}

__global__ void checks_a_constant(int *p) {
#pragma nounroll
  for (int i = 0; i < 300; i++) {
    assert(p[TID] == 0);
    RELOAD();
  }
}

__global__ void takes_work(int *next, int *count, int *out) {
  for (int item; (item = atomicAdd(next, 1)) < *count;) out[item] = 1;
}

__global__ void retries_with_a_plain_load(int *p, int limit) {
  int old;
  do old = p[TID];
  while (old < limit && atomicCAS(p + TID, old, old * 3) != old);
}

__global__ void sleeps_a_while(const int *turns) {
  for (int i = turns[TID]; i > 0; i--) SLEEP();
}
