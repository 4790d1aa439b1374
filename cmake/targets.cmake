# How every library and test program of the project is declared.

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-fno-semantic-interposition>")

# Most of a file's compile time goes into library headers and templates, so files are compiled together.
# Not for Windows, where the macros of windows.h would reach the other files of a unit.
if(NOT WIN32)
  option(CMAKE_UNITY_BUILD "Compile each group of sources as one translation unit" ON)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON) # for ccache

# spile_group_sources(TARGET): one translation unit for each directory of src/, or of src/targets/. The sources of
# any other target are one unit.
function(spile_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    set(group ${target})
    if(source MATCHES "^src/(targets/(file/parquet|[a-z]+)|[a-z]+)/")
      string(REPLACE / _ group ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${PROJECT_SOURCE_DIR}/${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# spile_library(TARGET NAME DIRECTORY.. [EXCLUDE REGEX]): the library libNAME, of the .cpp files in these
# directory trees. All are in one directory, where the core library finds the others.
function(spile_library target name)
  cmake_parse_arguments(PARSE_ARGV 2 argument "" EXCLUDE "")
  list(TRANSFORM argument_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  if(argument_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${argument_EXCLUDE})
  endif()
  add_library(${target} SHARED ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL spile_group_sources ${target})")
  if(WIN32)
    target_precompile_headers(${target} PRIVATE ${precompiled_headers})
    target_link_options(${target} PRIVATE LINKER:--export-all-symbols)
    return()
  endif()
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-Bsymbolic-functions
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # Clang links a sanitizer's runtime only into the program.
  if(NOT SPILE_FUZZ)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

# spile_test(NAME LIBRARY..): a GoogleTest program of all .cpp files in this directory.
function(spile_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0) # test code compiles three times as fast
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800)
endfunction()
