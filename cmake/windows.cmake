# The libraries of a build for Windows with MinGW, under the target names that cmake/linux.cmake finds.
# conda-forge builds them with another compiler, so only those with a C interface can be linked. The C++ ones are
# compiled here. ./dev puts all of them beside SPILE_ENV.

enable_language(RC)
cmake_path(SET environments NORMALIZE "$ENV{SPILE_ENV}")
cmake_path(GET environments PARENT_PATH environments)
set(win64 ${environments}/win64)
set(platform windows)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000007 WIN32_LEAN_AND_MEAN NOMINMAX NOGDI)
include_directories(SYSTEM ${win64}/Library/include)
# Searched last: the libraries that are only headers, and the headers of the database clients.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-idirafter${environments}/build/include;-Wa,-mbig-obj>")
# The stack of a thread is as large as on Linux.
add_link_options(LINKER:--stack,8388608 LINKER:--no-insert-timestamp)
link_libraries(ws2_32 mswsock)
set(system_libraries ${win64}/Library/lib/iconv.lib)

# Parsing these takes two thirds of the time of a typical file.
set(precompiled_headers <algorithm> <chrono> <condition_variable> <filesystem> <fstream> <functional> <future> <map>
                        <memory> <ranges> <set> <thread> <unordered_map> <fmt/format.h> <nlohmann/json.hpp>)

function(add_imported_library target)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${ARGN})
endfunction()

set(lib ${win64}/Library/lib)
add_imported_library(CURL::libcurl ${lib}/libcurl.lib)
add_imported_library(OpenSSL::Crypto ${lib}/libcrypto.lib crypt32)
add_imported_library(OpenSSL::SSL ${lib}/libssl.lib OpenSSL::Crypto)
add_imported_library(SQLite3::SQLite3 ${lib}/sqlite3.lib)
add_imported_library(ZLIB::ZLIB ${lib}/zlib.lib)
add_imported_library(libdeflate::libdeflate_shared ${lib}/deflate.lib)
add_imported_library(zstd::libzstd_shared ${lib}/zstd.lib)
set(LZ4_LIBRARY ${lib}/lz4.lib)
set(GZIP_LIBRARY ZLIB::ZLIB)
foreach(target CLI11::CLI11 FastFloat::fast_float nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads
               tomlplusplus::tomlplusplus duckdb::headers)
  add_imported_library(${target})
endforeach()
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
target_include_directories(duckdb::headers INTERFACE ${environments}/duckdb-headers/src/include)

# add_compiled_library(NAME DIRECTORY SOURCE..): NAME::NAME, a DLL whose headers are in DIRECTORY.
function(add_compiled_library name directory)
  add_library(${name} SHARED ${ARGN})
  add_library(${name}::${name} ALIAS ${name})
  target_include_directories(${name} SYSTEM PUBLIC ${directory})
  target_compile_options(${name} PRIVATE -w)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME spile_${name})
endfunction()

add_compiled_library(fmt "" src/platform/windows/libraries/fmt.cpp)
add_compiled_library(pugixml ${environments}/pugixml ${environments}/pugixml/pugixml.cpp)
add_compiled_library(simdutf ${environments}/simdutf ${environments}/simdutf/simdutf.cpp)
# MinGW does not align the stack for AVX registers.
target_compile_options(simdutf PRIVATE -Wa,-muse-unaligned-vector-move)
file(GLOB snappy_sources ${environments}/snappy/*.cc)
add_compiled_library(snappy ${environments}/snappy ${snappy_sources} src/platform/windows/libraries/snappy.cpp)
set(SNAPPY_LIBRARY snappy)

# These are not linked, but loaded by the run that needs them.
set(DUCKDB_LIBRARY duckdb.dll)
set(POSTGRESQL_LIBRARY libpq.dll)
set(MYSQL_LIBRARY libmariadb.dll)
set(ODBC_LIBRARY odbc32.dll)

add_executable(spile_rollback src/platform/windows/programs/rollback.cpp)
target_link_options(spile_rollback PRIVATE -municode -static)
