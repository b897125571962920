cmake_minimum_required(VERSION 3.25)
project(together C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(wzc REQUIRED)
wzc_add_library(first SOURCES counter.c HEADERS counter.h COMPILE_DEFINITIONS STEP=1
  MACROS "int COUNTER_SUM(int a, int b)")
wzc_add_library(second WASM second.wasm STATIC CPU x86-64-v2)
wzc_add_library(third_sandbox NAME third PREBUILT vendor/third.so)
add_library(native STATIC counter.c)
target_compile_definitions(native PRIVATE STEP=1000)

add_executable(together together.cpp)
target_link_libraries(together PRIVATE first second third_sandbox native)

# What add_library() would also take. No source includes the headers.
add_custom_command(OUTPUT made.c COMMAND cp "${CMAKE_SOURCE_DIR}/counter.c" made.c VERBATIM)
set(sources made.c test.sh)
wzc_add_library(loose-ends SOURCES "${sources}" HEADERS umbrella.h
  INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}> $<INSTALL_INTERFACE:include>
  COMPILE_DEFINITIONS "-DSTEP=(1,2)" $<$<CONFIG:Other>:STEP=3> "$<1:A=4;B=5>"
  COMPILE_OPTIONS -w $<$<CONFIG:Other>:-O0>)
target_link_libraries(together PRIVATE loose-ends)

wzc_add_library(unboxed NATIVE GUEST wasm32 SOURCES counter.c HEADERS counter.h COMPILE_DEFINITIONS STEP=1)
add_dependencies(together unboxed)
