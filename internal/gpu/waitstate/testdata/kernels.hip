// Kernels that the compiler must pad in many ways. They need no header.
#define KERNEL extern "C" __attribute__((global)) void
#define TID __builtin_amdgcn_workitem_id_x()

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

KERNEL divide(float* x, double* y, long long* n) {
  x[TID] = __builtin_amdgcn_sinf(x[TID] / x[TID + 64]) * __builtin_amdgcn_rcpf(x[0]);
  y[TID] = 1 / y[TID] + __builtin_sqrt(y[TID + 64]);
  n[TID] %= n[TID + 64];
}

KERNEL scan(int* x, int* total) {
  int sum = x[TID];
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x111, 15, 15, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x112, 15, 15, false);
  sum *= __builtin_amdgcn_update_dpp(7, sum, 0x114, 15, 14, false);
  x[TID] = __builtin_amdgcn_readlane(sum, __builtin_amdgcn_readfirstlane(sum));
  __scoped_atomic_fetch_add(total, sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

KERNEL gather(int** rows, Vector<int, 4>* out, int n) {
  for (int i = 0; i < n; i++) {
    auto row = __builtin_amdgcn_make_buffer_rsrc(rows[TID + i], 0, 4096, 0x20000);
    int x = __builtin_amdgcn_raw_buffer_load_b32(row, 4 * TID, 0, 0);
    out[TID + 128 * i] = {x, x + 1, x + 2, x + 3};
    out[TID + 128 * i + 64] = {x * 3, x * 5, x * 7, x * 9};
  }
}

KERNEL index(Vector<float, 16>* rows, int* which, short* halves) {
  Vector<float, 16> row = rows[TID];
  row[which[TID] & 15] = row[which[0] & 15] + 1;
  rows[TID] = row;
  Vector<short, 2> pair = {short(halves[TID] * 3), short(halves[TID + 64] >> halves[1])};
  which[TID] = __builtin_bit_cast(int, pair) + 1;
}

// Products whose results are multiplied again, summed in a loop, scaled and stored.
#define PRODUCTS(name, Factor, Sum, product)            \
  KERNEL name(Factor* a, Sum* out, int n) {             \
    Sum sum = {}, other = out[TID];                     \
    for (int i = 0; i < n; i++) {                       \
      Factor x = a[TID + 64 * i], y = x * x;            \
      sum = product(x, y, sum);                         \
      if (i & 4) other = product(y, x, other * sum[1]); \
    }                                                   \
    Factor again;                                       \
    __builtin_memcpy(&again, &sum, sizeof again);       \
    out[TID] = product(again, again, other);            \
    out[TID + 64] = sum + sum;                          \
  }

using Half4 = Vector<_Float16, 4>;
using Half8 = Vector<_Float16, 8>;
using Half16 = Vector<_Float16, 16>;
using Float4 = Vector<float, 4>;
using Float8 = Vector<float, 8>;
using Float16 = Vector<float, 16>;
using Double4 = Vector<double, 4>;

#if __has_builtin(__builtin_amdgcn_mfma_f32_32x32x8f16)
#define LARGE(a, b, c) __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)
#define SMALL(a, b, c) __builtin_amdgcn_mfma_f32_4x4x4f16(a, b, c, 0, 0, 0)
#define SINGLE(a, b, c) __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, 0, 0, 0)
PRODUCTS(large, Half4, Float16, LARGE)
PRODUCTS(small, Half4, Float4, SMALL)
PRODUCTS(single, float, Float4, SINGLE)
#endif

// On gfx950 LLVM 22 pads this loop for a product that it only passes on its search.
#if defined(__gfx90a__) || defined(__gfx942__)
#define DOUBLE(a, b, c) __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, 0, 0, 0)
PRODUCTS(doubles, double, Double4, DOUBLE)
#endif

#if defined(__gfx1100__)
PRODUCTS(wave, Half16, Float8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#elif defined(__gfx1201__)
PRODUCTS(wave, Half8, Float8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#elif defined(__gfx1250__)
#define WIDE(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(false, a, false, b, 0, c, false, false)
PRODUCTS(wave, Half16, Float8, WIDE)
#endif

#if defined(__gfx950__)
KERNEL direct(int* in, int* out) {
  __attribute__((shared)) int tile[128];
  for (int i = 0; i < 2; i++)
    __builtin_amdgcn_global_load_lds(in + TID + 64 * i, tile + 64 * i, 4, 0, 0);
  auto swapped = __builtin_amdgcn_permlane32_swap(tile[TID] + 1, tile[TID + 64] + 2, false, false);
  out[TID] = swapped[0] + swapped[1];
}
#endif
