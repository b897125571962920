// What the C++17 bindings of `wzc bindgen` are made of. The manual is docs/reference/bindings.md.
//
// Whatever is in wzc::detail, or starts with wzc_ in a class, is for these headers alone.

#ifndef WZC_HPP
#define WZC_HPP

#if __cplusplus < 201703L
#error "wzc: these bindings need C++17 or later: use -std=c++17"
#endif

#include <wzc/callback.hpp>
#include <wzc/classes.hpp>
#include <wzc/error.hpp>
#include <wzc/file.hpp>
#include <wzc/isolated.hpp>
#include <wzc/native.hpp>
#include <wzc/operators.hpp>
#include <wzc/pointer.hpp>
#include <wzc/reference.hpp>
#include <wzc/sandbox.hpp>
#include <wzc/tainted.hpp>
#include <wzc/variadic.hpp>

#endif
