# Forces wavesync/poison.h into whatever links to wavesync::wavesync, or into the targets named.

option(WAVESYNC_POISON "Make a use of __hip_atomic_* a compile error" OFF)
set(WAVESYNC_POISON_AFTER "" CACHE STRING "Headers that still use __hip_atomic_*, to include before the poison")

# wavesync_poison(TARGET PRIVATE|PUBLIC|INTERFACE [AFTER HEADER...])
# The target must find wavesync/poison.h, as it does by linking to wavesync::wavesync.
function(wavesync_poison target visibility)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" AFTER)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "wavesync_poison: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  # Host-only files of the same target could not compile these headers.
  set(text "#ifdef __HIP__\n")
  foreach(header IN LISTS WAVESYNC_POISON_AFTER arg_AFTER)
    string(APPEND text "#include <${header}>\n")
  endforeach()
  string(APPEND text "#endif\n#include <wavesync/poison.h>\n")
  string(MAKE_C_IDENTIFIER "${target}" name)
  set(prelude "${CMAKE_CURRENT_BINARY_DIR}/wavesync_poison_${name}.h")
  file(CONFIGURE OUTPUT "${prelude}" CONTENT "${text}" @ONLY)

  # Projects that link to hip::device compile HIP as CXX. The option is one word, so that
  # CMake neither splits it at a space nor merges it with another -include.
  set(is_clang "$<OR:$<COMPILE_LANGUAGE:HIP>,$<COMPILE_LANG_AND_ID:CXX,Clang>>")
  target_compile_options(${target} ${visibility} "$<BUILD_INTERFACE:$<${is_clang}:--include=${prelude}>>")
endfunction()

# Call this once the library's target exists, built or imported.
function(wavesync_apply_poison_option target)
  if(WAVESYNC_POISON)
    wavesync_poison(${target} INTERFACE)
  endif()
endfunction()
