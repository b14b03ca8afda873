# The header-only wavesync library. The wavecheck program is built by the Makefile.
cmake_minimum_required(VERSION 3.21)
project(wavesync VERSION 0.1.0 LANGUAGES NONE)

include(CMakePackageConfigHelpers)
include(cmake/WavesyncPoison.cmake)

add_library(wavesync INTERFACE)
add_library(wavesync::wavesync ALIAS wavesync)
target_include_directories(wavesync INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_compile_features(wavesync INTERFACE cxx_std_17)
wavesync_apply_poison_option(wavesync)

# A backend target names its runtime, which the project that links it has found. hip::host, unlike
# hip::device, carries no compiler flags, so C++ files stay C++.
function(wavesync_add_backend name runtime)
  string(TOUPPER ${name} macro)
  add_library(wavesync_${name} INTERFACE)
  add_library(wavesync::${name} ALIAS wavesync_${name})
  set_target_properties(wavesync_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_definitions(wavesync_${name} INTERFACE WAVESYNC_BACKEND_${macro})
  target_link_libraries(wavesync_${name} INTERFACE wavesync ${runtime})
endfunction()

wavesync_add_backend(hip hip::host)
wavesync_add_backend(cuda CUDA::cudart_static)
wavesync_add_backend(host -pthread)

option(WAVESYNC_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
if(WAVESYNC_INSTALL)
  set(package share/cmake/wavesync)
  write_basic_package_version_file(wavesyncConfigVersion.cmake
    COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/wavesync DESTINATION include)
  install(TARGETS wavesync wavesync_hip wavesync_cuda wavesync_host EXPORT wavesyncTargets)
  install(EXPORT wavesyncTargets NAMESPACE wavesync:: DESTINATION ${package})
  install(FILES cmake/wavesyncConfig.cmake cmake/WavesyncPoison.cmake
    "${CMAKE_CURRENT_BINARY_DIR}/wavesyncConfigVersion.cmake" DESTINATION ${package})
endif()
