// Like the C library's, this header has no include guard: assert follows NDEBUG as it is now.
#undef assert

#ifdef __WAVECHECK_BUILTIN
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
#endif
#else
#include_next <assert.h>
#endif

// wavecheck looks for this symbol, to warn that a verdict rests on no assertion.
#if defined(NDEBUG) && !defined(__WAVECHECK_NDEBUG)
#define __WAVECHECK_NDEBUG
extern "C" {
__attribute__((device, used, weak)) char __wavecheck_ndebug;
}
#endif
