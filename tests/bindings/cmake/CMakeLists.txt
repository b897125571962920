cmake_minimum_required(VERSION 3.25)
project(together C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(wzc REQUIRED)
wzc_add_library(first SOURCES counter.c HEADERS counter.h COMPILE_DEFINITIONS STEP=1)
wzc_add_library(second WASM second.wasm STATIC CPU x86-64-v2)
wzc_add_library(third_sandbox NAME third PREBUILT vendor/third.so)
add_library(native STATIC counter.c)
target_compile_definitions(native PRIVATE STEP=1000)

add_executable(together together.cpp)
target_link_libraries(together PRIVATE first second third_sandbox native)
