// clang-format off
#include <hip/hip_runtime.h>
#include "included.h"

namespace a {
// wavecheck: grid=2 block=1
__global__ void twin() {}
}
namespace b {
/* wavecheck: grid=3 block=1 */
__global__ void twin() {}
}

// wavecheck: grid=4 // a remark
// Prose may stand between.

//wavecheck:	block = 2
extern "C"
__global__ __launch_bounds__(64)
void
spread(
) {}
__global__ void without_comment() {}

// wavecheck: grid=5 block=1
template <class T> __global__ void every() {}
template __global__ void every<int>();
template __global__ void every<float>();

template <class T, unsigned N> __global__ void some() {}
template __global__ void some<unsigned, 1>();
// wavecheck: grid=6 block=1
template __global__ void some<unsigned, 2>();

#define PAIR(name, body) __global__ void name##_first() { body; } __global__ void name##_second() { body; }
// wavecheck: grid=7 block=1
PAIR(pair,
     (void)0)

#ifdef NEVER
// wavecheck: grid=8 block=1
#else
// wavecheck: grid=9 block=1
#endif
__global__ void chosen() {}

/*
// wavecheck: commented out
__global__ void old() {}
*/
const char *plain = "// wavecheck: in a string", quote = '"', *raw = R"x(
// wavecheck: in a raw string )"
)x";

// wavecheck: grid=10 block=1
__global__ void later();
__global__ void later() {}

// wavecheck: grid=1 block=1
// wavecheck: buffer b u32
// wavecheck: case small
// wavecheck: case large grid=11
// wavecheck:   buffer b u64
__global__ void cases() {}
