# The libraries of a build for Linux, which are in the compiler's environment.

cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH toolchain)
cmake_path(GET toolchain PARENT_PATH toolchain)
list(APPEND CMAKE_PREFIX_PATH ${toolchain})

foreach(package CURL OpenSSL SQLite3 Threads ZLIB)
  find_package(${package} REQUIRED)
endforeach()
foreach(package CLI11 FastFloat fmt libdeflate nlohmann_json pugixml simdutf spdlog tomlplusplus)
  find_package(${package} CONFIG REQUIRED)
endforeach()

find_library(ICONV_LIBRARY iconv REQUIRED)
set(system_libraries ${ICONV_LIBRARY} ${CMAKE_DL_LIBS})
set(platform linux)

if(SKBUILD)
  if(NOT EXISTS ${toolchain}/conda-meta)
    message(FATAL_ERROR "Spile is built with the compiler and libraries of env/build.yml, and found "
                        "${CMAKE_CXX_COMPILER}. Put that environment on the PATH, as docs/installing.md shows.")
  endif()
  return()
endif()

include(cmake/duckdb.cmake)
find_package(zstd CONFIG REQUIRED)
find_library(GZIP_LIBRARY isal REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)

# These are not linked, but loaded by the run that needs them.
find_library(POSTGRESQL_LIBRARY libpq.so.5 REQUIRED)
find_library(MYSQL_LIBRARY libmariadb.so.3 PATH_SUFFIXES mariadb REQUIRED)
find_library(ODBC_LIBRARY libodbc.so.2 REQUIRED)
