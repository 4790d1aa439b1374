find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spile ${sources})
target_link_libraries(spile PRIVATE spile_core spile_sandbox CLI11::CLI11)
if(NOT SKBUILD)
  add_dependencies(spile spile_pipeline spile_sql_engine)
endif()
set_target_properties(spile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
