#include "common.h"

#if defined(__GFX12__)
#define GET "global_load_b32"
#define WAIT(n) "s_wait_loadcnt " #n "\n"
#define WAIT_LDS(n) "s_wait_dscnt " #n "\n"
#define WAIT_SCALAR(n) "s_wait_kmcnt " #n "\n"
#else
#define GET "global_load_dword"
#define WAIT(n) "s_waitcnt vmcnt(" #n ")\n"
#define WAIT_LDS(n) "s_waitcnt lgkmcnt(" #n ")\n"
#define WAIT_SCALAR WAIT_LDS
#endif
#define TWO_LOADS GET " %0, %2, off\n" GET " %1, %2, off offset:4\n"
#define WITH_TWO(text, p) int a, b; asm volatile(text : "=&v"(a), "=&v"(b) : "v"(p))
#define USE(n) "v_xor_b32 %" #n ", 1, %" #n "\n"

__global__ void no_wait(int *p) { WITH_TWO(TWO_LOADS USE(0) WAIT(0), p); }  // want error
__global__ void wait_too_weak(int *p) { WITH_TWO(TWO_LOADS WAIT(1) USE(1) WAIT(0), p); }  // want error
__global__ void wrong_counter(int *p) { WITH_TWO(TWO_LOADS WAIT_LDS(0) USE(0) WAIT(0), p); }  // want error
__global__ void overwritten(int *p) { WITH_TWO(TWO_LOADS "v_mov_b32 %0, 0\n" WAIT(0), p); }  // want error
__global__ void from_lds() { WITH_TWO("ds_read_b32 %0, %2\n" WAIT(0) USE(0) WAIT_LDS(0), TID); }  // want error
__global__ void loaded_twice(int *p) { WITH_TWO(TWO_LOADS GET " %0, %2, off\n" WAIT(0), p); }  // want error on gfx12*

__global__ void scalar_loads_are_unordered(int *p) {
  int a, b;
  asm volatile("s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4\n" WAIT_SCALAR(1) "s_not_b32 %0, %0\n" WAIT_SCALAR(0) : "=&s"(a), "=&s"(b) : "s"(p) : "scc");  // want error
}

__global__ void used_by_the_compiler(int *p) {
  int value;
  asm volatile(GET " %0, %1, off" : "=v"(value) : "v"(p));
  *p = value;  // want error
}

__global__ void wait_on_one_path(int *p, int careful) {
  int value;
  asm volatile(GET " %0, %1, off" : "=v"(value) : "v"(p));
  if (careful) asm volatile(WAIT(0));
  asm volatile(USE(0) : "+v"(value));  // want warning
}

__global__ void in_the_next_turn(int *p, int n) {
  int value = 0;
#pragma nounroll
  for (int i = 0; i < n; i++) asm volatile(USE(0) GET " %0, %1, off" : "+v"(value) : "v"(p));  // want warning
  asm volatile(WAIT(0) : "+v"(value));
}

__global__ void overwritten_past_its_wait(int *p, int n) {
  int value;
  asm volatile(GET " %0, %1, off\n s_cmp_eq_u32 %2, 0\n s_cbranch_scc1 2f\n" WAIT(0) "2: v_mov_b32 %0, 0" : "=&v"(value) : "v"(p), "s"(n) : "scc");  // want note
}

// The rest are correct.

__global__ void skipped_with_its_wait(int *p, int n) {
  int value;
  asm volatile("s_cmp_eq_u32 %2, 0\n s_cbranch_scc1 1f\n" GET " %0, %1, off\n1: s_cbranch_scc1 2f\n" WAIT(0) "2: v_mov_b32 %0, 0" : "=&v"(value) : "v"(p), "s"(n) : "scc");
}

__global__ void other_half(int *p) {
  WITH_TWO("global_load_short_d16_hi %0, %2, off\n global_store_short %2, %0, off offset:8\n" WAIT(0), p);
}

__global__ void partial_waits(int *p) { WITH_TWO(TWO_LOADS WAIT(1) USE(0) WAIT(0) USE(1), p); }
__global__ void lds_in_order() { WITH_TWO("ds_read_b32 %0, %2\n ds_read_b32 %1, %2\n" WAIT_LDS(1) USE(0) WAIT_LDS(0), TID); }

__global__ void compiled(const short *a, const short *b, int *out, int n) {
  __shared__ int tile[256];
  int sum = 0;
  for (int i = 0; i < n; i++) {
    tile[TID] = TID % 3 ? a[i * 256 + TID] : b[i];
    __syncthreads();
    for (int j = 0; j < 8; j++) sum += tile[(TID + j) % 256] * __shfl_xor(sum, j);
    __syncthreads();
  }
  out[TID] = sum;
}
