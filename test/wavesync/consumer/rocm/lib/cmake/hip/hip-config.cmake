# Stands in for ROCm's package, which needs far more than the headers and runtime in HIP_PREFIX.
file(GLOB runtime "$ENV{HIP_PREFIX}/lib/*/libamdhip64.so")
add_library(hip::host INTERFACE IMPORTED)
target_include_directories(hip::host INTERFACE "$ENV{HIP_PREFIX}/include")
target_link_libraries(hip::host INTERFACE ${runtime} -Wl,--allow-shlib-undefined)
