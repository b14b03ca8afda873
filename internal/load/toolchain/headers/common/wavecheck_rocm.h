// Comes first in every file that is built with ROCm's headers, so that a kernel builds with any
// ROCm, or none.
#pragma once
#pragma clang system_header

// ROCm 7 no longer includes this.
#include <assert.h>

// ROCm 5 and 6 need these, and clang 22 no longer defines them.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX9__) || defined(__WAVECHECK_WAVE64)
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
#endif
