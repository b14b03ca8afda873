# A project that uses wavesync. BACKEND is host, hip or cuda. With FROM, the library is fetched
# from that folder; without, it is found where it was installed.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(BACKEND STREQUAL hip)
  enable_language(HIP)
  find_package(hip REQUIRED)
  set_source_files_properties(fill.cpp PROPERTIES LANGUAGE HIP)
elseif(BACKEND STREQUAL cuda)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set_source_files_properties(fill.cpp PROPERTIES LANGUAGE CUDA)
endif()

if(FROM)
  include(FetchContent)
  FetchContent_Declare(wavesync SOURCE_DIR "${FROM}")
  FetchContent_MakeAvailable(wavesync)
else()
  find_package(wavesync 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp fill.cpp)
target_link_libraries(consumer PRIVATE wavesync::${BACKEND})
