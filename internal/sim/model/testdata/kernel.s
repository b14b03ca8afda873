.amdgcn_target "amdgcn-amd-amdhsa--TARGET"
.set x, 0
.set x2, 4
.set y, 256
.set z, 512

// v1 is 0, and v3, which st stores, is 1.
.macro st at, bits
  global_store_dword v1, v3, s[4:5] offset:\at \bits
.endm
.macro ld to, at, bits
  global_load_dword \to, v1, s[4:5] offset:\at \bits
.endm
.macro drain
  s_waitcnt vmcnt(0)
.endm
.macro await at
9:
  ld v6, \at, sc1
  drain
  v_cmp_eq_u32 VCC, 0, v6
  s_cbranch_vccnz 9b
.endm
.macro fail_if_above a, b
  v_cmp_gt_u32 VCC, \a, \b
  s_cbranch_vccnz .Lfail
.endm

.text
.globl k
.p2align 8
.type k,@function
// wavecheck: LAUNCH
k:
  s_getpc_b64 s[4:5]
  s_add_u32 s4, s4, m@rel32@lo+4
  s_addc_u32 s5, s5, m@rel32@hi+12
  v_readfirstlane_b32 s1, v0
  v_mov_b32 v1, 0
  v_mov_b32 v3, 1
  s_or_b32 s1, s1, s0
  s_cbranch_scc1 .Lsecond
FIRST
  s_endpgm
.Lsecond:
SECOND
  s_endpgm
.Lfail:
  s_trap 2
.Lend:
.size k, .Lend-k

.bss
.p2align 8
.type m,@object
m: .zero 1024
.size m, 1024

.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_group_segment_fixed_size 4
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  MODE
.end_amdhsa_kernel
