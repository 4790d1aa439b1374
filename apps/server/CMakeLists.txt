# `spile ui`, with all that `spile serve` shares with it.
set(serve_only "/server/(flight/|query_|server.cpp|schedule/job_metrics|web/published_source)")
spile_library(spile_ui spile_ui ${CMAKE_CURRENT_SOURCE_DIR} EXCLUDE ${serve_only})
target_link_libraries(spile_ui PRIVATE spile_core OpenSSL::SSL SQLite3::SQLite3)
add_dependencies(product spile_ui)

# The web page, whose build writes its files as C++.
find_program(NPM npm HINTS $ENV{SPILE_ENV}/../ui/bin REQUIRED)
cmake_path(GET NPM PARENT_PATH node_directory)
set(npm ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${node_directory} ${NPM} --silent)
set(ui ${PROJECT_SOURCE_DIR}/ui)
file(GLOB_RECURSE ui_sources CONFIGURE_DEPENDS ${ui}/src/*)
add_custom_command(OUTPUT ${ui}/node_modules/.package-lock.json COMMAND ${npm} ci DEPENDS ${ui}/package-lock.json
                   WORKING_DIRECTORY ${ui})
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${npm} run build -- --logLevel warn --outDir ${CMAKE_CURRENT_BINARY_DIR}/page
  DEPENDS ${ui_sources} ${ui}/index.html ${ui}/vite.config.ts ${ui}/node_modules/.package-lock.json
  WORKING_DIRECTORY ${ui})
target_sources(spile_ui PRIVATE page.cpp)

if(WIN32)
  return()
endif()

# `spile serve`.
find_package(Arrow CONFIG REQUIRED)
foreach(name arrow_flight arrow_flight_sql grpc++ grpc gpr absl_synchronization prometheus-cpp-core)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND server_libraries ${${name}_LIBRARY})
endforeach()

file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER server_sources INCLUDE REGEX ${serve_only})
spile_library(spile_server spile_server flight)
set_target_properties(spile_server PROPERTIES SOURCES "${server_sources}")
target_link_libraries(spile_server PRIVATE spile_core spile_ui Arrow::arrow_shared ${server_libraries})
add_dependencies(product spile_server)
