#include "common.h"

#define SECTION(p) STORE(p, LOAD(p) + 1)
#define LOCKED(lock, p) do { while (atomicCAS(lock, 0, 1) != 0) {} SECTION(p); STORE(lock, 0); } while (0)

__device__ int global_lock, other_lock;
struct Guarded { int value, lock; };
struct Link { int lock, key; Link *next; };
struct alignas(4) Bytes { char lock, rest[3]; };
struct Handle { int *lock, *value; };

__global__ void by_swap(int *lock, int *n) {
  while (atomicExch(lock, 1)) {}  // want error
  SECTION(n);
  RELEASE(lock, 0);
}

__global__ void by_cas_on_variable(int *n) {
  while (atomicCAS(&global_lock, 0, 1) != 0) SLEEP();  // want error
  SECTION(n);
  atomicExch(&global_lock, 0);
}

__global__ void with_owner_id(int *lock, int *n) {
  while (atomicCAS(lock, 0, TID + 1) != 0) {}  // want error
  SECTION(n);
  atomicCAS(lock, TID + 1, 0);
}

__global__ void of_64_bits(u64 *lock, int *n) {
  while (atomicCAS(lock, 0ull, 1ull) != 0) {}  // want error
  SECTION(n);
  STORE(lock, 0ull);
}

__global__ void in_lds(int *out) {
  __shared__ int lock;
  __shared__ volatile int sum;
  while (atomicCAS(&lock, 0, 1) != 0) {}  // want error
  sum = sum + 1;
  atomicExch(&lock, 0);
}

__global__ void release_written_inside(Guarded *g) {
  for (bool done = false; !done;)
    if (atomicExch(&g[blockIdx.x].lock, 1) == 0) {  // want error
      SECTION(&g[blockIdx.x].value);
      done = true;
      STORE(&g[blockIdx.x].lock, 0);
    }
}

__global__ void through_reloaded_pointer(Handle *h) {
  while (atomicExch(h->lock, 1)) {}  // want error
  FENCE(ACQUIRE);
  *h->value += 1;
  RELOAD();
  RELEASE(h->lock, 0);
}

__global__ void test_then_set(int *lock, int *n) {
  do {
    while (LOAD(lock)) {}
  } while (atomicExch(lock, 1));  // want error
  SECTION(n);
  STORE(lock, 0);
}

__global__ void with_backoff(int *lock, int *n) {
  for (int pause = 1; atomicCAS(lock, 0, 1) != 0; pause = min(2 * pause, 64))  // want error
    for (int i = 0; i < pause; i++) SLEEP();
  SECTION(n);
  STORE(lock, 0);
}

__global__ void for_each_item(int *lock, int *n, int items) {
#pragma nounroll
  for (int i = 0; i < items; i++) LOCKED(lock + i, n + i);  // want error
}

__global__ void by_bucket(int *locks, int *counts, const int *keys) {
  int bucket = keys[TID] % 17;
  LOCKED(locks + bucket, counts + bucket);  // want warning
}

__global__ void by_bit(unsigned *bits, int *counts, const unsigned *keys) {
  unsigned key = keys[TID], bit = 1u << key % 32;
  while (atomicOr(bits + key / 32, bit) & bit) {}  // want warning
  SECTION(counts + key);
  atomicAnd(bits + key / 32, ~bit);
}

__global__ void by_emulated_bit(unsigned *bits, int *counts, const unsigned *keys) {
  unsigned key = keys[TID], bit = 1u << key % 32;
  [[clang::atomic(remote_memory, fine_grained_memory)]] {
    while (__scoped_atomic_fetch_or(bits + key / 32, bit, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM) & bit) {}  // want warning
    SECTION(counts + key);
    __scoped_atomic_fetch_and(bits + key / 32, ~bit, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
  }
}

// For a uniform address the compiler makes one lane do the atomic for the wave.
__global__ void by_bit_for_the_wave(unsigned *word, int *n) {
  while (atomicOr(word, 1u) & 1) {}  // want any
  SECTION(n);
  atomicAnd(word, ~1u);
}

__global__ void by_bits_of_one_word(u64 *word, int *counts, const int *keys) {
  u64 bit = 1ull << keys[TID];
  while (atomicOr(word, bit) & bit) {}  // want warning
  SECTION(counts + keys[TID]);
  atomicAnd(word, ~bit);
}

__global__ void by_maximum(int *lock, int *n) {
  while (atomicMax(lock, 1) == 1) {}  // want any
  SECTION(n);
  STORE(lock, 0);
}

__global__ void of_one_byte(bool *lock, int *n) {
  while (__scoped_atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE, AGENT)) {}  // want warning
  SECTION(n);
  RELEASE(lock, false);
}

__global__ void hand_over_hand(Link *link, const int *keys) {
  while (atomicExch(&link->lock, 1)) {}  // want any
  while (link->key < keys[TID]) {
    Link *next = link->next;
    while (atomicExch(&next->lock, 1)) {}  // want warning
    STORE(&link->lock, 0);
    link = next;
  }
  STORE(&link->lock, 0);
}

__global__ void waits_for_the_winner(int *states, int *table, const int *keys) {
  int key = keys[TID];
  for (int slot = key & 255;; slot = (slot + 1) & 255) {
    if (atomicCAS(states + slot, 0, 1) == 0) {
      table[slot] = key;
      RELEASE(states + slot, 2);
      return;
    }
    while (ACQUIRE(states + slot) == 1) {}  // want warning
    if (table[slot] == key) return;
  }
}

__global__ void by_swap_after_load(unsigned *word, int *n) {
  unsigned old;
  do old = LOAD(word);
  while (old & 1 || atomicCAS(word, old, old | 1) != old);  // want warning
  SECTION(n);
  atomicAnd(word, ~1u);
}

__global__ void by_sequence_number(unsigned *word, int *n) {
  unsigned old;
  do old = LOAD(word) & ~1u;
  while (atomicCAS(word, old, old + 1) != old);  // want warning
  SECTION(n);
  STORE(word, old + 2);
}

__global__ void by_count(int *lock, int *n) {
  while (atomicAdd(lock + TID / 4, 1) != 0) {}  // want warning
  SECTION(n);
  STORE(lock + TID / 4, 0);
}

__global__ void by_count_for_the_wave(int *lock, int *n) {
  while (atomicAdd(lock, 1) != 0) {}  // want any
  SECTION(n);
  STORE(lock, 0);
}

__global__ void by_count_that_is_undone(int *lock, int *n) {
  while (atomicAdd(lock + TID / 4, 1) > 0) atomicSub(lock + TID / 4, 1);  // want warning
  SECTION(n);
  atomicSub(lock + TID / 4, 1);
}

__global__ void by_semaphore(int *free, int *n) {
  while (atomicSub(free + TID / 4, 1) <= 0) atomicAdd(free + TID / 4, 1);  // want warning
  SECTION(n);
  atomicAdd(free + TID / 4, 1);
}

__global__ void by_ticket(unsigned *next, unsigned *serving, int *n) {
  unsigned ticket = atomicAdd(next, 1);
  while (ACQUIRE(serving) != ticket) {}  // want warning
  SECTION(n);
  RELEASE(serving, ticket + 1);
}

__global__ void by_turn(unsigned *turn, int *n) {
  while (LOAD(turn) != TID) {}  // want warning
  SECTION(n);
  atomicAdd(turn, 1);
}

__global__ void some_lanes(int *lock, int *n, unsigned count) {
  if (TID < count) LOCKED(lock, n);  // want warning
}

__global__ void chosen_by_data(int *lock, int *n, const unsigned *masks) {
  if (!(masks[TID] & unsigned(__ballot(n[TID]) >> __lane_id()))) LOCKED(lock, n);  // want warning
}

__global__ void all_but_the_leader(int *lock, int *n) {
  if (TID != 0) LOCKED(lock, n);  // want warning
}

__global__ void after_the_leaders_branch(int *lock, int *n) {
  if (TID == 0) SECTION(n + 1);
  __syncthreads();
  LOCKED(lock, n);  // want error
}

__global__ void leader_of_32(int *lock, int *n) {
  if (TID % 32 == 0) LOCKED(lock, n);  // want warning on wave64
}

__device__ __attribute__((noinline)) void take(int *lock) {
  while (atomicExch(lock, 1)) {}  // want warning
}

__device__ __attribute__((noinline)) void give(int *lock) { STORE(lock, 0); }

__global__ void taken_in_a_function(int *lock, int *n) {
  take(lock);
  SECTION(n);
  give(lock);
}

__global__ void released_in_a_function(int *lock, int *n) {
  while (atomicExch(lock, 1)) {}  // want error
  SECTION(n);
  give(lock);
}

__device__ __attribute__((noinline)) void add_under(int *lock, int *n) { LOCKED(lock, n); }  // want warning

__device__ __attribute__((noinline)) void add_to_next(int *lock, int *n) { add_under(lock, n + 1); }

__global__ void all_come_by_a_tail_call(int *lock, int *n) {
  if (TID == 0) add_under(lock, n);
  add_to_next(lock, n);
}

// The rest are correct.

__global__ void leader(int *lock, int *n) {
  if (TID == 0) LOCKED(lock, n);
}

__global__ void leader_by_return(int *lock, int *n) {
  if (TID != 0) return;
  LOCKED(lock, n);
}

__global__ void leader_by_else(int *lock, int *n) {
  if (TID != 0) SECTION(n + TID);
  else LOCKED(lock, n);
}

__global__ void leader_of_each_wave(int *lock, int *n) {
  if (TID % warpSize == 0) LOCKED(lock, n);
}

__global__ void leader_by_lane(int *lock, int *n, const int *wanted) {
  if (wanted[TID] && __lane_id() == __builtin_ctzll(__ballot(1))) LOCKED(lock, n);
}

__global__ void leader_by_count(int *lock, int *n) {
  if (__builtin_popcountll(__ballot(1) & ((1ull << __lane_id()) - 1)) == 0) LOCKED(lock, n);
}

__global__ void leader_by_bit(int *lock, int *n) {
  for (u64 waiting = __ballot(1); waiting; waiting &= waiting - 1)
    if (waiting & -waiting & 1ull << __lane_id()) LOCKED(lock, n);
}

__global__ void leader_of_three_axes(int *lock, int *n) {
  if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) LOCKED(lock, n);
}

__global__ void leader_by_linear_id(int *lock, int *n) {
  if ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x == 0) LOCKED(lock, n);
}

__global__ void leader_of_the_grid(int *lock, int *n, unsigned chosen) {
  if (blockIdx.x * blockDim.x + TID == chosen) LOCKED(lock, n);
}

__global__ void last_thread(int *lock, int *n) {
  if (TID == blockDim.x - 1) LOCKED(lock, n);
}

__global__ void leader_with_a_reason(int *lock, int *n, const int *wanted) {
  bool first = TID == 0;
  for (int i = 0; i < wanted[0]; i++) {
    if (first && wanted[i + TID]) LOCKED(lock, n);
    __syncthreads();
  }
}

__global__ void one_lane_at_a_time(int *lock, int *n) {
#pragma nounroll
  for (int lane = 0; lane < warpSize; lane++)
    if (TID % warpSize == lane) LOCKED(lock, n);
}

__global__ void first_lane_until_done(int *lock, int *n) {
  for (bool done = false; __any(!done);)
    if (!done && __builtin_amdgcn_readfirstlane(TID) == TID) {
      LOCKED(lock, n);
      done = true;
    }
}

__global__ void for_the_whole_wave(int *lock, int *n) {
  if (__lane_id() == 0)
    while (atomicExch(lock, 1)) {}
  SECTION(n + TID);
  if (__lane_id() == 0) STORE(lock, 0);
}

__global__ void broadcasts_its_try(unsigned *word, int *n) {
  for (unsigned old = 1; old & 1; old = __builtin_amdgcn_readfirstlane(old))
    if (__lane_id() == 0) old = atomicOr(word, 1u);
  SECTION(n + TID);
  if (__lane_id() == 0) atomicAnd(word, ~1u);
}

__global__ void winner_writes_first(int *states, int *table, const int *keys) {
  int slot = keys[TID] & 255;
  bool won = atomicCAS(states + slot, 0, 1) == 0;
  if (won) RELEASE(states + slot, 2);
  __builtin_amdgcn_wave_barrier();
  while (ACQUIRE(states + slot) == 1) {}
  if (won) RELEASE(states + slot, 3);
}

__global__ void released_inside(int *lock, int *n) {
  for (bool done = false; __any(!done);)
    if (!done && atomicExch(lock, 1) == 0) {
      SECTION(n);
      STORE(lock, 0);
      done = true;
    }
}

__global__ void own_lock(int *locks, int *n) {
  LOCKED(locks + blockIdx.x * blockDim.x + TID, n + TID);  // want note
}

__global__ void gives_up(int *lock, int *n) {
  bool mine = false;
#pragma nounroll
  for (int i = 0; i < 100 && !mine; i++) mine = atomicExch(lock, 1) == 0;  // want note
  if (mine) STORE(lock, 0);
}

__global__ void __launch_bounds__(1) single_thread(int *lock, int *n) { LOCKED(lock, n); }

__device__ __attribute__((noinline)) void locked_add(int *lock, int *n) { LOCKED(lock, n); }

__global__ void leader_calls(int *lock, int *n) {
  if (TID == 0) locked_add(lock, n);
}

__global__ void waits_for_another_row(int *done, const int *needs) {
  int row = blockIdx.x * blockDim.x + TID;
  while (!ACQUIRE(done + needs[row])) {}
  RELEASE(done + row, 1);
}

__global__ void waits_by_atomic(int *done, const int *needs) {
  while (!atomicOr(done + needs[TID], 0)) {}
  atomicOr(done + TID, 1);
}

__global__ void readers_by_bit(int *lock, int *n) {
  while (atomicAdd(lock, 2) & 1) atomicSub(lock, 2);
  n[TID] = LOAD(n);
  atomicSub(lock, 2);
}

__global__ void readers_by_sign(int *lock, int *n) {
  while (atomicAdd(lock + TID / 4, 1) < 0) atomicSub(lock + TID / 4, 1);
  n[TID] = LOAD(n);
  atomicSub(lock + TID / 4, 1);
}

__global__ void asks_and_awaits_another_bit(int *word) {
  while (!(atomicOr(word + TID / 4, 1) & 2)) {}
  atomicOr(word + TID / 4, 4);
}

__global__ void allocates_a_bit(unsigned *map, unsigned *out) {
  unsigned bit;
  do {
    unsigned used = LOAD(map);
    bit = ~used & (used + 1);
  } while (atomicOr(map, bit) & bit);
  STORE(out + TID, bit);
  atomicAnd(map, ~bit);
}

__global__ void tries_a_byte_once(Bytes *bytes, int *n) {
  char free = 0;
  if (!__scoped_atomic_compare_exchange_n(&bytes->lock, &free, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED, AGENT)) return;
  SECTION(n);
  RELEASE(&bytes->lock, 0);
}

__global__ void consumes_a_flag(int *flag, int *n) {
  while (atomicCAS(flag, 1, 1) != 1) {}
  SECTION(n);
  STORE(flag, 0);
}

__global__ void consumes_own_slot(unsigned *slots, unsigned *out) {
  while (LOAD(slots + TID) != TID + 1) {}
  STORE(slots + TID, 0u);
}

__global__ void probes_a_table(int *table, const int *keys) {
  int key = keys[TID], slot = key & 255;
  while (atomicCAS(table + slot, -1, key) != -1) slot = (slot + 1) & 255;
  STORE(table + slot, key + 1);
}

__global__ void multiplies_twice(int *n, int factor) {
  for (int k = 0; k < 2; k++) {
    int old = *n, seen;
    while ((seen = atomicCAS(n, old, old * factor)) != old) old = seen;
  }
  atomicAdd(n, 1);
}

__global__ void takes_work(int *next, int *out, int count) {
  for (int item; (item = atomicAdd(next + TID / 4, 1)) < count;) out[item] = 1;
  STORE(next + TID / 4, count);
}
