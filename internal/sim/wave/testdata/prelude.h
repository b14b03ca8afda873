// What generated programs are built from. Nothing here has undefined or unspecified behaviour, so the host and
// every GPU must agree bit for bit.

#ifdef __HIP_DEVICE_COMPILE__
#define FN __attribute__((device))
#else
#define FN
#endif
#define INLINE FN inline __attribute__((always_inline))
#define CALLED FN __attribute__((noinline))
#define HELPER template <class T> INLINE

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using u128 = unsigned __int128;
using i128 = __int128;
using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));
using u8x4 = vec<u8, 4>;
using u16x2 = vec<u16, 2>;
using i16x2 = vec<i16, 2>;
using u32x3 = vec<u32, 3>;
using f16x2 = vec<f16, 2>;
using f32x2 = vec<f32, 2>;

// The memory of a launch. The Go side has the same layout.
struct Memory {
  u64 common[INPUTS];
  u64 inputs[THREADS][INPUTS];
  u64 totals[TOTALS];
  alignas(16) u64 own[THREADS][8];
  u64 results[THREADS][RESULTS];
};

HELPER constexpr u32 width(T) { return 8 * sizeof(T); }

// opaque hides from the optimiser how a value was made.
HELPER T opaque(T a) {
  volatile T copy = a;
  return copy;
}

// Integers. Signed arithmetic wraps, by -fwrapv.
HELPER T shl(T a, u32 n) { return a << n % width(a); }
HELPER T shr(T a, u32 n) { return a >> n % width(a); }
HELPER bool divides(T a, T b) { return b != 0 && (T(-1) > 0 || b != T(-1)); }
HELPER T quotient(T a, T b) { return divides(a, b) ? a / b : a; }
HELPER T modulo(T a, T b) { return divides(a, b) ? a % b : b; }
HELPER T least(T a, T b) { return a < b ? a : b; }
HELPER T most(T a, T b) { return a > b ? a : b; }
HELPER T magnitude(T a) { return a < 0 ? -a : a; }
HELPER T distance(T a, T b) { return most(a, b) - least(a, b); }
INLINE u8 saturate(i32 a) { return least(most(a >> 3, 0), 255); }
HELPER T addSat(T a, T b) { return __builtin_elementwise_add_sat(vec<T, 1>(a), vec<T, 1>(b))[0]; }
HELPER T subSat(T a, T b) { return __builtin_elementwise_sub_sat(vec<T, 1>(a), vec<T, 1>(b))[0]; }
HELPER bool addOverflows(T a, T b) { return __builtin_add_overflow(a, b, &a); }
HELPER bool subOverflows(T a, T b) { return __builtin_sub_overflow(a, b, &a); }
HELPER bool mulOverflows(T a, T b) { return __builtin_mul_overflow(a, b, &a); }
HELPER T mulHigh(T a, T b) {
  if constexpr (sizeof(T) <= 4) return T(-1) < 0 ? i64(a) * i64(b) >> width(a) : u64(a) * u64(b) >> width(a);
  return T(-1) < 0 ? i128(a) * i128(b) >> 64 : u128(a) * u128(b) >> 64;
}
HELPER T low24(T a) { return T(-1) < 0 ? T(i32(a) << 8 >> 8) : T(a & 0xffffff); }
// clang 22 drops the masks of a 64-bit sum of such a product.
HELPER T product24(T a, T b) { return sizeof(T) == 8 ? opaque(low24(a) * low24(b)) : low24(a) * low24(b); }
template <class T, class U = __make_unsigned(T)> INLINE U unsign(T a) { return a; }
HELPER T ones(T a) { return __builtin_popcountg(unsign(a)); }
// clang 22 miscompiles a narrow count that is -1 for zero.
HELPER T leading(T a) { return __builtin_clzg(unsign(a), sizeof(T) < 4 ? int(width(a)) : -1); }
HELPER T trailing(T a) { return __builtin_ctzg(unsign(a), int(width(a))); }
HELPER T reversed(T a) { return __builtin_elementwise_bitreverse(vec<T, 1>(a))[0]; }
HELPER T funnel(T a, T b, u32 n) { return __builtin_elementwise_fshr(vec<T, 1>(a), vec<T, 1>(b), vec<T, 1>(T(n)))[0]; }
HELPER T field(T a, u32 at, u32 n) { return shr(a, at) & T(shl(T(1), n) - 1); }
HELPER T dot(u32 a, u32 b) {
  a = opaque(a), b = opaque(b);  // clang 22 takes the wrong bytes for those that a shift fills with the sign
  auto x = __builtin_bit_cast(vec<T, 4 / sizeof(T)>, a), y = __builtin_bit_cast(vec<T, 4 / sizeof(T)>, b);
  u32 sum = a;
  for (u32 i = 0; i < 4 / sizeof(T); i++) sum += x[i] * y[i];
  return sum ^ sum >> 16;
}

// Floats. The sign and payload of a NaN, and the sign of an extreme of two zeros, are not specified.
HELPER T tidy(T a) { return a == a ? a : T(-77); }
HELPER T calm(T a) { return a == a ? a : T(__builtin_nanf("")); }
// clang 22 can fold away a visible addition of zero to a vector.
HELPER T unsignZero(T a) { return a + opaque(T(0)); }
HELPER T lower(T a, T b) { return __builtin_elementwise_min(a, b); }
HELPER T higher(T a, T b) { return __builtin_elementwise_max(a, b); }
HELPER T fmin(T a, T b) { return unsignZero(lower(a, b)); }
HELPER T fmax(T a, T b) { return unsignZero(higher(a, b)); }
HELPER T minimum(T a, T b) { return __builtin_elementwise_minimum(a, b); }
HELPER T maximum(T a, T b) { return __builtin_elementwise_maximum(a, b); }
HELPER T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
HELPER T withSign(T a, T b) { return __builtin_elementwise_copysign(a, tidy(b)); }
HELPER T fabs(T a) { return __builtin_elementwise_abs(a); }
HELPER T sqrt(T a) { return __builtin_elementwise_sqrt(a); }
HELPER T floor(T a) { return __builtin_elementwise_floor(a); }
HELPER T ceil(T a) { return __builtin_elementwise_ceil(a); }
HELPER T trunc(T a) { return __builtin_elementwise_trunc(a); }
HELPER T rint(T a) { return __builtin_elementwise_rint(a); }
HELPER T round(T a) { return __builtin_elementwise_round(a); }
HELPER T scale(T a, i32 n) {
  if constexpr (sizeof(T) == 8) return __builtin_ldexp(a, n % 1200);
  return __builtin_ldexpf(a, n % (sizeof(T) == 4 ? 200 : 40));
}
HELPER T split(T a) {
  i32 exponent;
  T mantissa = sizeof(T) == 8 ? T(__builtin_frexp(a, &exponent)) : T(__builtin_frexpf(a, &exponent));
  return __builtin_isfinite(a) ? mantissa + T(exponent) : mantissa;
}
template <class I, class T> INLINE I toInteger(T a) {
  f64 limit = f64(u64(1) << (8 * sizeof(I) - 1));
  return (I(-1) < 0 ? a >= -limit && a < limit : a > -1 && a < 2 * limit) ? I(a) : I(5);
}
template <class T, class I> INLINE T fromBits(I a) { return calm(__builtin_bit_cast(T, a)); }

// The host's library rounds a fused product of halves twice, unless it is made in double.
#ifndef __HIP_DEVICE_COMPILE__
INLINE f16 fma(f16 a, f16 b, f16 c) { return f16(__builtin_fmal(a, b, c)); }
INLINE f16x2 fma(f16x2 a, f16x2 b, f16x2 c) { return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)}; }
#endif

// Results, as integers.
HELPER u64 bits(T a) { return u64(a); }
INLINE u64 bits(u128 a) { return u64(a) ^ u64(a >> 64) * 3; }
INLINE u64 bits(i128 a) { return bits(u128(a)); }
INLINE u64 bits(f16 a) { return __builtin_bit_cast(u16, tidy(a)); }
INLINE u64 bits(f32 a) { return __builtin_bit_cast(u32, tidy(a)); }
INLINE u64 bits(f64 a) { return __builtin_bit_cast(u64, tidy(a)); }
INLINE u64 bits(u8x4 a) { return __builtin_bit_cast(u32, a); }
INLINE u64 bits(u16x2 a) { return __builtin_bit_cast(u32, a); }
INLINE u64 bits(i16x2 a) { return __builtin_bit_cast(u32, a); }
INLINE u64 bits(u32x3 a) { return a.x ^ u64(a.y) << 16 ^ u64(a.z) << 32; }
INLINE u64 bits(f16x2 a) { return bits(f16(a.x)) | bits(f16(a.y)) << 16; }
INLINE u64 bits(f32x2 a) { return bits(f32(a.x)) | bits(f32(a.y)) << 32; }

// Memory: each array has 64 bytes.
HELPER T& at(void* array, u32 index) { return static_cast<T*>(array)[index % (64 / sizeof(T))]; }
HELPER T unaligned(void* array, u32 offset) {
  T value;
  __builtin_memcpy(&value, static_cast<u8*>(array) + offset % (65 - sizeof(T)), sizeof(T));
  return value;
}
HELPER T compareAndSwap(T* p, T expected, T desired) {
  __atomic_compare_exchange_n(p, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
HELPER T addFloat(T* p, T value) {
  // Some GPUs flush denormals in an atomic addition, and NaNs would reach the integers that share the array.
  *p = T(i16(bits(*p)));
  return __scoped_atomic_fetch_add(p, __builtin_isnormal(value) ? value : T(1), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

CALLED u32 recurse(u32 depth, u32 value) {
  volatile u32 kept = value;
  return depth == 0 ? value : recurse(depth - 1, value * 5 + 1) ^ kept;
}

INLINE void program(const u64* __restrict common, const u64* inputs, u64* totals, u64* own, u64* shared, u64* results);

#ifdef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((global)) void kernel(Memory* m) {
  alignas(16) __attribute__((shared)) u64 shared[THREADS][8];
  u32 thread = __builtin_amdgcn_workitem_id_x();
  program(m->common, m->inputs[thread], m->totals, m->own[thread], shared[thread], m->results[thread]);
}
#else
extern "C" long read(int, void*, unsigned long);
extern "C" long write(int, const void*, unsigned long);

int main() {
  static Memory m;
  for (unsigned long done = 0; done < sizeof m;) {
    long n = read(0, reinterpret_cast<char*>(&m) + done, sizeof m - done);
    if (n <= 0) return 1;
    done += n;
  }
  for (u32 thread = 0; thread < THREADS; thread++) {
    alignas(16) u64 shared[8];
    program(m.common, m.inputs[thread], m.totals, m.own[thread], shared, m.results[thread]);
  }
  return write(1, &m, sizeof m) != sizeof m;
}
#endif
