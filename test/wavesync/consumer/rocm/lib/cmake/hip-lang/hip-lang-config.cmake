# CMake's HIP language insists on this target.
add_library(hip-lang::device INTERFACE IMPORTED)
