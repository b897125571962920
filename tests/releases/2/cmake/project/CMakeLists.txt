cmake_minimum_required(VERSION 3.25)
project(shelf C)
add_library(${SHELF_TARGET} STATIC ../../shelf.c)
target_include_directories(${SHELF_TARGET} PUBLIC ../..)
