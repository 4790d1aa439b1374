cmake_minimum_required(VERSION 3.28)
project(spile VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(CTest)
include(cmake/targets.cmake)

if(WIN32)
  include(cmake/windows.cmake)
else()
  include(cmake/linux.cmake)
endif()

# The command with all its modules. The target `spile` has only those that a copy needs.
add_custom_target(product)

# Each directory depends only on those listed before it. The core wheel omits the heavy modules.
set(directories src sandbox apps/cli python)
if(NOT SKBUILD)
  list(APPEND directories apps/server)
endif()
if(NOT SKBUILD AND NOT WIN32)
  list(APPEND directories bench packaging)
endif()
foreach(directory ${directories})
  add_subdirectory(${directory})
endforeach()

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
