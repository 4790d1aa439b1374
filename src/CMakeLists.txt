# The core library, and the modules that it loads when a run needs them.
spile_library(spile_core spile common config/options platform/${platform} rfc filter catalog decode scan targets/rows
              transform api EXCLUDE "/common/curl/|/platform/[a-z]+/(gzip.cpp|libraries/|programs/)")
file(GLOB core_sources CONFIGURE_DEPENDS config/*.cpp platform/*.cpp)
target_sources(spile_core PRIVATE ${core_sources})
target_sources(spile_core PRIVATE sql/table_view.cpp) # both the pipeline and the SQL engine need it
target_link_libraries(
  spile_core
  PUBLIC "$<BUILD_INTERFACE:fmt::fmt;simdutf::simdutf;Threads::Threads;nlohmann_json::nlohmann_json>"
  PRIVATE FastFloat::fast_float libdeflate::libdeflate_shared pugixml::pugixml spdlog::spdlog
          SQLite3::SQLite3 tomlplusplus::tomlplusplus OpenSSL::SSL ${system_libraries})
target_include_directories(
  spile_core PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/src;${PROJECT_SOURCE_DIR}/apps;${PROJECT_SOURCE_DIR}>")
target_compile_features(spile_core INTERFACE cxx_std_20)
set_target_properties(spile_core PROPERTIES EXPORT_NAME spile VERSION ${PROJECT_VERSION}
                                            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(spile::spile ALIAS spile_core)
set_source_files_properties(common/version.cpp PROPERTIES COMPILE_DEFINITIONS SPILE_VERSION="${PROJECT_VERSION}")
file(GLOB decoders CONFIGURE_DEPENDS decode/*.cpp)
set_source_files_properties(${decoders} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

spile_library(spile_http spile_http common/curl)
target_link_libraries(spile_http PRIVATE spile_core CURL::libcurl)

if(SKBUILD)
  return()
endif()

spile_library(spile_pipeline spile_pipeline targets pipeline config/job runner publication
              EXCLUDE "/targets/(rows|store/cloud)/")
foreach(name array_writer column_reader unpacking value_conversion value_decoder)
  set_source_files_properties(targets/file/parquet/${name}.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endforeach()
file(GLOB query_sources CONFIGURE_DEPENDS sql/*.cpp)
list(FILTER query_sources EXCLUDE REGEX /table_view.cpp) # the core has it
target_sources(spile_pipeline PRIVATE ${query_sources} platform/${platform}/gzip.cpp)
target_link_libraries(
  spile_pipeline
  PUBLIC spile_core
  PRIVATE OpenSSL::Crypto ZLIB::ZLIB SQLite3::SQLite3
          libdeflate::libdeflate_shared pugixml::pugixml tomlplusplus::tomlplusplus zstd::libzstd_shared
          ${GZIP_LIBRARY} ${LZ4_LIBRARY} ${SNAPPY_LIBRARY} duckdb::headers)
foreach(client DUCKDB POSTGRESQL MYSQL ODBC)
  target_compile_definitions(spile_pipeline PRIVATE SPILE_${client}_LIBRARY="${${client}_LIBRARY}")
endforeach()

# The other modules need C++ libraries that MinGW cannot link.
if(WIN32)
  return()
endif()

spile_library(spile_cloud spile_cloud targets/store/cloud)
target_link_libraries(spile_cloud PRIVATE spile_pipeline)
foreach(name aws-cpp-sdk-core aws-cpp-sdk-identity-management aws-cpp-sdk-sts aws-crt-cpp azure-core azure-identity
             google_cloud_cpp_common google_cloud_cpp_oauth2)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(spile_cloud PRIVATE ${${name}_LIBRARY})
endforeach()

# All that touches DuckDB's C++ interface, so that other runs do not load it.
spile_library(spile_sql_engine spile_sql_engine sql/sap sql/duck)
target_link_libraries(spile_sql_engine PRIVATE spile_core duckdb::duckdb)
target_compile_options(spile_sql_engine PRIVATE -include sql/duck/duck.hpp -fvisibility=hidden)
