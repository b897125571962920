# The CMake package, as typed.sh uses it.
cmake_minimum_required(VERSION 3.25)
project(release C CXX)
find_package(wzc REQUIRED)

wzc_add_library(built NAME shelf STATIC CPU x86-64-v2 RUNTIME wzc::wzc SOURCES shelf.c HEADERS shelf.h
  INCLUDE_DIRECTORIES . COMPILE_DEFINITIONS UNUSED=1 COMPILE_OPTIONS -Wall LINK_OPTIONS -lm)
add_executable(from_sources typed.c)
target_link_libraries(from_sources PRIVATE built)

wzc_add_library(shelf PREBUILT frozen/shelf.so RUNTIME wzc::shared)
add_executable(from_binary typed.c)
target_include_directories(from_binary PRIVATE frozen)
target_link_libraries(from_binary PRIVATE shelf)

# These two are only configured.
wzc_add_library(from_wasm WASM shelf.wasm)
wzc_add_library(unisolated NATIVE SOURCES shelf.c)

get_target_property(output shelf WZC_OUTPUT)
if(NOT output)
  message(FATAL_ERROR "there is no WZC_OUTPUT")
endif()
