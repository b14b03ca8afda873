# clang 22 as the HIP compiler, with the unpacked Debian packages in HIP_PREFIX. CMake cannot
# identify a compiler whose ROCm is not installed, so this says what it would find.
set(CMAKE_HIP_COMPILER clang++-22)
set(CMAKE_HIP_COMPILER_ID Clang)
set(CMAKE_HIP_COMPILER_ID_RUN ON)
set(CMAKE_HIP_COMPILER_FORCED ON)
set(CMAKE_HIP_COMPILER_VERSION 22)
set(CMAKE_HIP_STANDARD_COMPUTED_DEFAULT 17)
set(CMAKE_HIP_EXTENSIONS_COMPUTED_DEFAULT ON)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_HIP_ARCHITECTURES gfx90a)
set(hip_DIR "${CMAKE_CURRENT_LIST_DIR}/lib/cmake/hip")

set(prefix "$ENV{HIP_PREFIX}")
string(JOIN " " CMAKE_HIP_FLAGS_INIT -O1 -no-hip-rt -mcode-object-version=5
  -D__HIP_PLATFORM_AMD__ -D__AMDGCN_WAVEFRONT_SIZE=64 "--rocm-path=\"${prefix}\""
  "--rocm-device-lib-path=\"${prefix}/lib/llvm-17/lib/clang/17/amdgcn/bitcode\"")
