// The write-backs are written by hand, so that no fix in the compiler can take the faults away.
#include "common.h"

#if defined(__GFX12__)
#define WRITE_BACK() asm volatile("global_wb scope:SCOPE_SYS" ::: "memory")
#define WAIT(n) asm volatile("s_wait_storecnt " #n ::: "memory")
#elif defined(__gfx942__) || defined(__gfx950__)
#define WRITE_BACK() asm volatile("buffer_wbl2 sc1" ::: "memory")
#define WAIT(n) asm volatile("s_waitcnt vmcnt(" #n ")" ::: "memory")
#else
#define WRITE_BACK() RELOAD()
#define WAIT(n) RELOAD()
#endif
#define RAISE(p) __scoped_atomic_store_n(p, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM)

__global__ void by_store(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  RAISE(flag);  // want error on gfx94* gfx95* gfx12*
}

__global__ void by_atomic(int *data, int *count) {
  data[TID] = 1;
  WRITE_BACK();
  __scoped_atomic_fetch_add(count + TID, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);  // want error on gfx94* gfx95* gfx12*
}

__global__ void at_agent_scope(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  STORE(flag, 1);  // want error on gfx94* gfx95* gfx1250
}

__global__ void wait_too_weak(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  WAIT(1);
  RAISE(flag);  // want error on gfx94* gfx95* gfx12*
}

__global__ void wait_on_one_path(int *data, int *flag, int careful) {
  data[TID] = 1;
  WRITE_BACK();
  if (careful) WAIT(0);
  RAISE(flag);  // want warning on gfx94* gfx95* gfx12*
}

__global__ void for_other_waves(int *flag) {
  __syncthreads();
  WRITE_BACK();
  RAISE(flag);  // want warning on gfx94* gfx95* gfx12*
}

__global__ void nothing_to_release(int *flag) {
  WRITE_BACK();
  RAISE(flag);  // want note on gfx94* gfx95* gfx12*
}

// The rest are correct.

__global__ void awaited(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  WAIT(0);
  RAISE(flag);
}

__global__ void awaited_in_a_later_block(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  if (TID == 0) {
    WAIT(0);
    RAISE(flag);
  }
}

__global__ void covered_by_a_partial_wait(int *data, int *flag) {
  data[TID] = 1;
  WRITE_BACK();
  data[TID + 64] = 2;
  WAIT(1);
  RAISE(flag);
}

__global__ void compiled_release(int *data, int *flag) {
  data[TID] = 1;
  RELEASE(flag, 1);
}

__global__ void only_lds_follows(int *data) {
  __shared__ volatile int news;
  data[TID] = 1;
  WRITE_BACK();
  news = 1;
}
