// Makes any later use of the deprecated __hip_atomic_* builtins a compile error.
//
// Headers that still use them must come first. HIP's runtime header does, so it is included here.
// Name others before this one: -include rocprim/rocprim.hpp -include wavesync/poison.h.
#pragma once

#if defined(__HIP__) && !defined(__HIPCC_RTC__) && __has_include(<hip/hip_runtime.h>)
#include <hip/hip_runtime.h>
#endif

#if defined(__clang__) || defined(__GNUC__)
#pragma GCC poison __hip_atomic_load
#pragma GCC poison __hip_atomic_store
#pragma GCC poison __hip_atomic_exchange
#pragma GCC poison __hip_atomic_compare_exchange_strong
#pragma GCC poison __hip_atomic_compare_exchange_weak
#pragma GCC poison __hip_atomic_fetch_add
#pragma GCC poison __hip_atomic_fetch_sub
#pragma GCC poison __hip_atomic_fetch_and
#pragma GCC poison __hip_atomic_fetch_or
#pragma GCC poison __hip_atomic_fetch_xor
#pragma GCC poison __hip_atomic_fetch_min
#pragma GCC poison __hip_atomic_fetch_max
#endif
