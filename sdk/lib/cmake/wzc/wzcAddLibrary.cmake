# wzc_add_library(<target> [NAME <name>] [STATIC] [NATIVE] [CPU <cpu>] [RUNTIME <target>]
#     [GUEST wasm32|x86-64] [SOURCES <file>...] [ARCHIVES <archive>...]
#         [PROJECT <folder> TARGET <name> [CMAKE_ARGS <argument>...]]
#         [HEADERS <header>...] [MACROS <prototype>...] [INCLUDE_DIRECTORIES <folder>...]
#         [COMPILE_DEFINITIONS <definition>...] [COMPILE_OPTIONS <flag>...] [LINK_OPTIONS <flag>...]
#   | WASM <file.wasm>
#   | PREBUILT <file.so> [WASM <file.wasm>])
#
# Whatever links <target> can include <name>.wzc.h and, if there is a guest to read the types
# from, <name>.typed.h and <name>.wzc.hpp. The helpers below read the variables of their caller.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/wzcProject.cmake")

function(wzc_add_library target)
  if("PROCESS" IN_LIST ARGN)
    _wzc_add_process_library(${ARGV})
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;NATIVE" "NAME;GUEST;CPU;RUNTIME;WASM;PREBUILT;PROJECT;TARGET"
    "SOURCES;ARCHIVES;HEADERS;MACROS;INCLUDE_DIRECTORIES;COMPILE_DEFINITIONS;COMPILE_OPTIONS;LINK_OPTIONS;CMAKE_ARGS")
  set(is_linked_here FALSE)
  if(DEFINED arg_SOURCES OR DEFINED arg_ARCHIVES OR DEFINED arg_PROJECT)
    set(is_linked_here TRUE)
  endif()
  set(kind wasm32)
  if(DEFINED arg_GUEST)
    set(kind "${arg_GUEST}")
  elseif(WZC_GUEST)
    set(kind "${WZC_GUEST}")
  endif()
  _wzc_check_arguments()
  _wzc_normalize_arguments()
  string(MAKE_C_IDENTIFIER "${target}" name)
  if(DEFINED arg_NAME)
    set(name "${arg_NAME}")
  endif()
  set(runtime wzc::wzc)
  if(DEFINED arg_RUNTIME)
    set(runtime "${arg_RUNTIME}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.wzc")
  file(MAKE_DIRECTORY "${folder}")
  set(outputs "")

  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE "${folder}")
  target_link_libraries(${target} INTERFACE ${runtime})

  set(guest "${arg_WASM}")
  if(DEFINED arg_PROJECT)
    _wzc_build_project()
  elseif(is_linked_here)
    _wzc_build_guest()
  endif()
  if(arg_NATIVE OR (WZC_NATIVE AND is_linked_here AND NOT DEFINED arg_PROJECT))
    _wzc_bindings(wzc.hpp --lang c++ --native)
    _wzc_link_native()
  else()
    _wzc_link_sandbox()
    if(guest)
      _wzc_bindings(wzc.hpp --lang c++)
      _wzc_bindings(typed.h --lang c)
    endif()
  endif()
  add_custom_target(${target}_wzc DEPENDS ${outputs})
  add_dependencies(${target} ${target}_wzc)
endfunction()

function(_wzc_check_arguments)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "wzc_add_library(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(is_linked_here AND (DEFINED arg_WASM OR DEFINED arg_PREBUILT))
    message(FATAL_ERROR "wzc_add_library(${target}): SOURCES, ARCHIVES and PROJECT exclude WASM "
      "and PREBUILT")
  elseif(NOT (is_linked_here OR DEFINED arg_WASM OR DEFINED arg_PREBUILT))
    message(FATAL_ERROR "wzc_add_library(${target}): give SOURCES, ARCHIVES, PROJECT, WASM or "
      "PREBUILT")
  elseif(DEFINED arg_PROJECT AND (arg_NATIVE OR NOT DEFINED arg_TARGET))
    message(FATAL_ERROR "wzc_add_library(${target}): PROJECT needs a TARGET, and excludes NATIVE")
  elseif(NOT DEFINED arg_PROJECT AND (DEFINED arg_TARGET OR DEFINED arg_CMAKE_ARGS))
    message(FATAL_ERROR "wzc_add_library(${target}): TARGET and CMAKE_ARGS need PROJECT")
  elseif(NOT is_linked_here AND (arg_NATIVE OR DEFINED arg_HEADERS OR DEFINED arg_GUEST))
    message(FATAL_ERROR "wzc_add_library(${target}): NATIVE, HEADERS and GUEST need SOURCES, "
      "ARCHIVES or PROJECT")
  elseif(DEFINED arg_ARCHIVES AND NOT (DEFINED arg_SOURCES OR DEFINED arg_HEADERS OR DEFINED arg_PROJECT))
    message(FATAL_ERROR "wzc_add_library(${target}): ARCHIVES need HEADERS that say what to export")
  elseif(NOT kind MATCHES "^(wasm32|x86-64)$")
    message(FATAL_ERROR "wzc_add_library(${target}): a guest is wasm32 or x86-64, not ${kind}")
  endif()
  if("${arg_SOURCES};${arg_HEADERS}" MATCHES "\\$<")
    message(FATAL_ERROR "wzc_add_library(${target}): SOURCES and HEADERS take no generator "
      "expressions")
  endif()
endfunction()

# Reads paths and definitions as add_library() and its kin would.
function(_wzc_normalize_arguments)
  # This splits a list that was given in quotes.
  set(arg_HEADERS ${arg_HEADERS})
  set(arg_COMPILE_DEFINITIONS ${arg_COMPILE_DEFINITIONS})
  list(TRANSFORM arg_COMPILE_DEFINITIONS REPLACE "^-D" "")
  list(TRANSFORM arg_INCLUDE_DIRECTORIES REPLACE "^\\$<BUILD_INTERFACE:([^$]*)>$" "\\1")
  foreach(keyword WASM PREBUILT PROJECT SOURCES INCLUDE_DIRECTORIES)
    set(given ${arg_${keyword}})
    set(paths "")
    foreach(path IN LISTS given)
      if(NOT path MATCHES "^\\$<")
        _wzc_locate()
      endif()
      list(APPEND paths "${path}")
    endforeach()
    if(paths)
      set(arg_${keyword} "${paths}" PARENT_SCOPE)
    endif()
  endforeach()
  return(PROPAGATE arg_HEADERS arg_COMPILE_DEFINITIONS)
endfunction()

# Makes `path` absolute. What is not in the source folder may be generated in the build folder.
function(_wzc_locate)
  cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE
    OUTPUT_VARIABLE built)
  cmake_path(ABSOLUTE_PATH path NORMALIZE)
  # Merely asking about `built` makes CMake look there for another target's file of that name.
  if(NOT EXISTS "${path}")
    get_source_file_property(is_generated "${built}" GENERATED)
    if(is_generated OR EXISTS "${built}")
      set(path "${built}")
    endif()
  endif()
  return(PROPAGATE path)
endfunction()

# Appends to `variable` a generator expression that gives each item after `prefix`. The items go
# through a property, as they may hold commas, or expressions that give several or none.
function(_wzc_append_flags variable property prefix)
  set_property(TARGET ${target} PROPERTY ${property} ${ARGN})
  set(items "$<FILTER:$<GENEX_EVAL:$<TARGET_PROPERTY:${target},${property}>>,INCLUDE,.>")
  list(APPEND ${variable}
    "$<$<NOT:$<STREQUAL:${items},>>:${prefix}$<JOIN:${items},$<SEMICOLON>${prefix}>>")
  return(PROPAGATE ${variable})
endfunction()

# Sets `headers` to the full paths of HEADERS, and `includes` to the include path.
function(_wzc_find_headers)
  set(includes "${arg_INCLUDE_DIRECTORIES}")
  list(TRANSFORM arg_SOURCES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE source_folders)
  # An x86-64 guest may be an installed library.
  set(installed "")
  if(kind STREQUAL "x86-64")
    set(installed ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  endif()
  set(headers "")
  foreach(header IN LISTS arg_HEADERS)
    # A header that is generated later is not found here, and so needs its full path.
    foreach(base IN LISTS CMAKE_CURRENT_SOURCE_DIR arg_INCLUDE_DIRECTORIES source_folders installed)
      cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY "${base}" NORMALIZE OUTPUT_VARIABLE path)
      if(EXISTS "${path}")
        set(header "${path}")
        break()
      endif()
    endforeach()
    if(NOT IS_ABSOLUTE "${header}")
      message(FATAL_ERROR "wzc_add_library(${target}): the header ${header} is not beside the "
        "sources, in INCLUDE_DIRECTORIES or in ${CMAKE_CURRENT_SOURCE_DIR}")
    endif()
    cmake_path(GET header PARENT_PATH parent)
    list(APPEND includes "${parent}")
    list(APPEND headers "${header}")
  endforeach()
  list(REMOVE_DUPLICATES includes)
  # As in CMake's own targets: with -I, the system's headers would hide the compiler's.
  list(REMOVE_ITEM includes ${installed})
  return(PROPAGATE headers includes)
endfunction()

# Sets `archives` to the files of ARCHIVES. Each is a path, a target, or an installed file's name.
function(_wzc_find_archives)
  set(archives "")
  set(given ${arg_ARCHIVES})
  foreach(archive IN LISTS given)
    set(path "${archive}")
    if(TARGET "${archive}")
      set(path "$<TARGET_FILE:${archive}>")
    elseif(NOT archive MATCHES "\\$<")
      _wzc_locate()
      if(NOT EXISTS "${path}" AND NOT archive MATCHES "/" AND kind STREQUAL "x86-64")
        set(found found-NOTFOUND)
        find_library(found "${archive}" NO_CACHE)
        if(found)
          set(path "${found}")
        endif()
      endif()
    endif()
    list(APPEND archives "${path}")
  endforeach()
  return(PROPAGATE archives)
endfunction()

function(_wzc_build_guest)
  _wzc_find_headers()
  _wzc_find_archives()
  set(language Wasm)
  set(guest "${folder}/${name}.wasm")
  if(kind STREQUAL "x86-64")
    set(language x86-64)
    set(guest "${folder}/${name}.elf")
  endif()
  set(flags "")
  set(link_flags "")
  _wzc_append_flags(flags _WZC_INCLUDES -I ${includes})
  _wzc_append_flags(flags _WZC_DEFINITIONS -D ${arg_COMPILE_DEFINITIONS})
  _wzc_append_flags(flags _WZC_COMPILE_OPTIONS "" ${arg_COMPILE_OPTIONS})
  _wzc_append_flags(link_flags _WZC_LINK_OPTIONS "" ${arg_LINK_OPTIONS})
  set(objects "")
  set(linker cc)
  # Generated headers must exist before anything is compiled.
  set(generated "")
  foreach(file IN LISTS arg_SOURCES headers)
    get_source_file_property(is_generated "${file}" GENERATED)
    if(is_generated AND NOT file MATCHES "\\.(c|cc|cpp|cxx)$")
      list(APPEND generated "${file}")
    endif()
  endforeach()
  foreach(source IN LISTS arg_SOURCES)
    if(source MATCHES "\\.[csS]$")
      set(compiler cc)
    elseif(source MATCHES "\\.(cc|cp|cpp|cxx|c\\+\\+|C|CPP)$")
      set(compiler c++)
      set(linker c++)
    else()
      # As in add_library(), any other file is not compiled.
      continue()
    endif()
    list(LENGTH objects index)
    cmake_path(GET source FILENAME file)
    set(object "${folder}/${index}-${file}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${WZC_EXECUTABLE}" ${compiler} --guest ${kind} ${flags}
        -MD -MF "${object}.d" -MQ "${object}" -c "${source}" -o "${object}"
      DEPENDS "${source}" ${generated} "${WZC_EXECUTABLE}" DEPFILE "${object}.d"
      COMMENT "Compiling ${file} to ${language}" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()

  list(TRANSFORM headers PREPEND --export-header= OUTPUT_VARIABLE exports)
  list(TRANSFORM arg_MACROS PREPEND --export-macro=)
  list(APPEND exports ${arg_MACROS})
  # The headers may include what no source does. To Ninja, an empty depfile is always stale.
  set(depfile "")
  if(headers)
    list(APPEND exports -MD -MF "${guest}.d")
    set(depfile DEPFILE "${guest}.d")
  endif()
  add_custom_command(OUTPUT "${guest}"
    COMMAND "${WZC_EXECUTABLE}" ${linker} --guest ${kind} -shared ${flags} ${exports}
      ${objects} ${archives} ${link_flags} -o "${guest}"
    DEPENDS ${objects} ${archives} ${headers} "${WZC_EXECUTABLE}" ${depfile}
    COMMENT "Linking the guest ${name}" COMMAND_EXPAND_LISTS VERBATIM)
  return(PROPAGATE guest headers includes archives)
endfunction()

function(_wzc_bindings extension)
  set(file "${folder}/${name}.${extension}")
  add_custom_command(OUTPUT "${file}"
    COMMAND "${WZC_EXECUTABLE}" bindgen "${guest}" --name "${name}" ${ARGN} -o "${file}"
    DEPENDS "${guest}" "${WZC_EXECUTABLE}" VERBATIM)
  list(APPEND outputs "${file}")
  return(PROPAGATE outputs)
endfunction()

function(_wzc_link_sandbox)
  # As libpng.so, a target `png` would be taken for the native library, and the reverse.
  set(library "${folder}/lib${target}.wzc.so")
  set(header "${folder}/${name}.wzc.h")
  if(DEFINED arg_PREBUILT)
    # What gets linked is the copy that was verified, and it has its name only once it has passed.
    add_custom_command(OUTPUT "${library}" "${header}"
      COMMAND "${CMAKE_COMMAND}" -E copy "${arg_PREBUILT}" "${library}.unverified"
      COMMAND "${WZC_EXECUTABLE}" header "${library}.unverified" --name "${name}" -o "${header}"
      COMMAND "${CMAKE_COMMAND}" -E rename "${library}.unverified" "${library}"
      DEPENDS "${arg_PREBUILT}" "${WZC_EXECUTABLE}" COMMENT "Verifying ${arg_PREBUILT}" VERBATIM)
  else()
    list(TRANSFORM arg_CPU PREPEND --cpu=)
    add_custom_command(OUTPUT "${library}" "${header}"
      COMMAND "${WZC_EXECUTABLE}" compile "${guest}" --name "${name}" ${arg_CPU} -o "${library}"
        "$<$<CONFIG:Debug,RelWithDebInfo>:-g>"
      DEPENDS "${guest}" "${WZC_EXECUTABLE}" COMMAND_EXPAND_LISTS VERBATIM)
  endif()

  if(arg_STATIC)
    set(linked "${folder}/${name}.o")
    add_custom_command(OUTPUT "${linked}"
      COMMAND "${WZC_EXECUTABLE}" object "${library}" --name "${name}" -o "${linked}"
      DEPENDS "${library}" VERBATIM)
    target_link_libraries(${target} INTERFACE "${linked}")
  else()
    set(linked "${library}")
    add_library(${target}_module SHARED IMPORTED GLOBAL)
    set_target_properties(${target}_module PROPERTIES
      IMPORTED_LOCATION "${library}" IMPORTED_NO_SONAME TRUE)
    target_link_libraries(${target} INTERFACE ${target}_module)
  endif()
  set_target_properties(${target} PROPERTIES WZC_OUTPUT "${linked}")
  list(APPEND outputs "${linked}")
  return(PROPAGATE outputs)
endfunction()

function(_wzc_link_native)
  message(WARNING "${target} is built NATIVE: nothing isolates it")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT "CXX" IN_LIST languages OR (NOT "C" IN_LIST languages AND arg_SOURCES MATCHES "\\.c(;|$)"))
    message(FATAL_ERROR "wzc_add_library(${target}): a native build needs project(... C CXX)")
  endif()

  if(archives AND NOT kind STREQUAL "x86-64")
    message(FATAL_ERROR "wzc_add_library(${target}): a native build cannot link ARCHIVES of Wasm")
  endif()

  if(DEFINED arg_SOURCES)
    add_library(${target}_native STATIC ${arg_SOURCES})
    set_target_properties(${target}_native PROPERTIES POSITION_INDEPENDENT_CODE ON)
    _wzc_compile_natively(${target}_native)
    target_link_libraries(${target}_native INTERFACE ${archives})
    target_link_libraries(${target} INTERFACE ${target}_native)
  else()
    target_link_libraries(${target} INTERFACE ${archives})
  endif()
  if(headers)
    _wzc_hide_other_layouts()
  endif()
endfunction()

function(_wzc_compile_natively part)
  add_dependencies(${part} ${target}_wzc)
  target_include_directories(${part} PRIVATE ${includes})
  target_compile_definitions(${part} PRIVATE ${arg_COMPILE_DEFINITIONS})
  target_compile_options(${part} PRIVATE ${arg_COMPILE_OPTIONS})
  target_compile_features(${part} PRIVATE cxx_std_17)
  target_link_libraries(${part} PRIVATE ${runtime})
endfunction()

# A program compares the layouts in the bindings with those of the real headers. It makes a struct
# that differs opaque, so that only a host that uses it fails to compile.
function(_wzc_hide_other_layouts)
  list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" lines)
  file(GENERATE OUTPUT "${folder}/check_layout.cpp" CONTENT "#include <stdio.h>
static int wzc_print(const char *line) { return puts(line); }
${lines}#define WZC_CHECK_LAYOUT
#define WZC_VARIABLE(line) wzc_line_##line
#define WZC_AT(line) [[maybe_unused]] static int WZC_VARIABLE(line)
#define WZC_SAME_LAYOUT(opaque, name, is_same) \\
  WZC_AT(__LINE__) = is_same ? 0 : wzc_print(\"#define \" #opaque)
#include \"${name}.wzc.hpp\"
int main() { return wzc_print(\"\") == EOF; }
")
  add_executable(${target}_check EXCLUDE_FROM_ALL "${folder}/check_layout.cpp")
  _wzc_compile_natively(${target}_check)
  set(list "${folder}/${name}.wzc.opaque.h")
  add_custom_command(OUTPUT "${list}" COMMAND ${target}_check > "${list}"
    DEPENDS ${target}_check VERBATIM)
  add_custom_target(${target}_layouts DEPENDS "${list}")
  add_dependencies(${target} ${target}_layouts)
endfunction()
