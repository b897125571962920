# Three real libraries, sandboxed. ./run builds this and tries the programs.
cmake_minimum_required(VERSION 3.25)
project(typed_examples C CXX)
set(CMAKE_CXX_STANDARD 17)

# The sources are not in this repository. LIBRARY_SOURCES and LIBRARY_FLAGS say where they are.
foreach(library zlib expat jpeg)
  foreach(list SOURCES FLAGS)
    string(TOLOWER "--${list}" option)
    execute_process(COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/../../scripts/fetch" ${library} ${option}
      OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(TOUPPER "${library}_${list}" variable)
    string(REPLACE "\n" ";" ${variable} "${lines}")
  endforeach()
endforeach()

function(example name source library)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

find_package(wzc REQUIRED)

wzc_add_library(zlib_sandbox NAME zlib SOURCES ${ZLIB_SOURCES} HEADERS zlib.h)
example(inflate inflate.cpp zlib_sandbox)
if(NOT WZC_NATIVE) # The switch is for C++ alone.
  example(deflate deflate.c zlib_sandbox)
endif()

wzc_add_library(expat_sandbox NAME expat SOURCES ${EXPAT_SOURCES} HEADERS expat.h
  COMPILE_OPTIONS ${EXPAT_FLAGS} -w $ENV{OPTIMIZE})
example(outline outline.cpp expat_sandbox)

wzc_add_library(jpeg_sandbox NAME jpeg SOURCES ${JPEG_SOURCES} HEADERS jpeglib.h jerror.h
  COMPILE_OPTIONS ${JPEG_FLAGS} -w $ENV{OPTIMIZE})
example(scanlines scanlines.cpp jpeg_sandbox)
