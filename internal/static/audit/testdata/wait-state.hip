#include "common.h"

#if defined(__GFX9__)
#define DPP "v_mov_b32_dpp %0, %1 row_shr:1 bound_ctrl:1\n"

__global__ void shifted_at_once(int *p) {
  asm volatile("v_not_b32 %1, %1\n" DPP : "=&v"(p[TID]), "+v"(p[TID + 64]));  // want error on gfx9*
}

__global__ void shifted_in_the_next_turn(int *p) {
  int a, b = TID;
  asm volatile("s_nop 1\n1:" DPP "s_cmp_eq_u32 0, 1\n v_not_b32 %1, %1\n s_cbranch_scc1 1b" : "=&v"(a), "+v"(b) : : "scc");  // want error on gfx9*
}

__global__ void address_from_one_lane(int *p) {
  int offset, value;
  asm volatile("v_readfirstlane_b32 %0, %2\n s_nop 3\n buffer_load_dword %1, off, s[0:3], %0\n s_waitcnt vmcnt(0)" : "=&s"(offset), "=v"(value) : "v"(TID));  // want error on gfx9*
}

__global__ void selected_at_once(int *p) {
  asm volatile("v_cmp_eq_u32 vcc, 0, %0\n v_cndmask_b32 %0, 0, %0, vcc" : "+v"(p[TID]) : : "vcc");  // want note on gfx942 gfx950
}

// The rest are correct.

__global__ void padded(int *p) { asm volatile("v_not_b32 %1, %1\n s_nop 1\n" DPP : "=&v"(p[TID]), "+v"(p[TID + 64])); }

__global__ void stored_and_awaited(int *p) {
  asm volatile("global_store_dwordx4 %0, v[8:11], off\n s_waitcnt vmcnt(0)\n v_mov_b32 v8, 0" : : "v"(p) : "v8");
}

__global__ void carried(unsigned *p) {
  asm volatile("v_add_co_u32 %0, vcc, 1, %0\n v_addc_co_u32 %1, vcc, 0, %1, vcc" : "+v"(p[TID]), "+v"(p[TID + 64]) : : "vcc");
}
#endif

__global__ void reciprocal(float *p) {
  asm volatile("v_rcp_f32 %0, %0\n v_mul_f32 %0, 4.0, %0" : "+v"(p[TID]));  // want error on gfx942 gfx950 gfx110* gfx125*
}

__global__ void compiled(float *p, long long n) {
  float x = p[TID % n] / p[0];
  p[TID] = x + __shfl_xor(x, 1) + __builtin_amdgcn_readfirstlane(int(x));
}
