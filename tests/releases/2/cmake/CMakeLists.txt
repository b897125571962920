# The keywords and targets that this release has added, as cmake.sh uses them.
cmake_minimum_required(VERSION 3.25)
project(release C CXX)
find_package(wzc REQUIRED)

add_library(archive STATIC ../shelf.c)
wzc_add_library(lifted NAME shelf GUEST x86-64 ARCHIVES archive HEADERS shelf.h INCLUDE_DIRECTORIES ..
  MACROS "int __builtin_abs(int)")
wzc_add_library(ported NAME shelf PROJECT project TARGET own CMAKE_ARGS -DSHELF_TARGET=own HEADERS shelf.h)
add_library(shelf SHARED ../shelf.c)
wzc_add_library(confined NAME shelf PROCESS shelf LOAD_AS $ORIGIN/libshelf.so HEADERS shelf.h
  INCLUDE_DIRECTORIES ..)

foreach(library lifted ported confined)
  add_executable(${library}_host host.cpp)
  target_link_libraries(${library}_host PRIVATE ${library} wzc::symbols wzc::process)
endforeach()
