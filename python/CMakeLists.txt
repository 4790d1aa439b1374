file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.cpp)

# nanobind's own CMake functions need a Python that runs on this system.
if(WIN32)
  file(GLOB nanobind $ENV{SPILE_TEST_ENV}/lib/python3.12/site-packages/nanobind)
  add_library(spile_extension MODULE ${binding_sources} ${nanobind}/src/nb_combined.cpp)
  set_source_files_properties(${nanobind}/src/nb_combined.cpp PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing")
  target_include_directories(spile_extension SYSTEM PRIVATE ${win64}/include ${nanobind}/include
                                                            ${nanobind}/ext/robin_map/include)
  target_compile_definitions(spile_extension PRIVATE Py_LIMITED_API=0x030C0000 NB_DOMAIN=spile NB_COMPACT_ASSERTIONS)
  target_link_libraries(spile_extension PRIVATE spile_core spile_sandbox ${win64}/libs/python3.lib)
  set_target_properties(spile_extension PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .pyd
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  return()
endif()

# In a checkout, build/python/spile is the package: links to its sources, beside the binaries of both wheels.
set(package ${CMAKE_CURRENT_BINARY_DIR}/spile)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS spile/*.py spile/*.pyi spile/py.typed spile/spark)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# The module is built for the Python that pip or ./dev names. The command needs none.
if(NOT Python_EXECUTABLE)
  return()
endif()

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(spile_extension STABLE_ABI NB_DOMAIN spile NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(spile_extension PRIVATE spile_core spile_sandbox)
target_link_options(spile_extension PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(spile_extension PROPERTIES OUTPUT_NAME _core)
set_target_properties(nanobind-static-abi3 PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)

set(installer ${PROJECT_SOURCE_DIR}/packaging/wheel_libraries.py)
if(SKBUILD)
  install(CODE "execute_process(COMMAND [[${Python_EXECUTABLE}]] [[${installer}]] [[${toolchain}]] [[${PROJECT_BINARY_DIR}]]
                \"\${CMAKE_INSTALL_PREFIX}/spile\" core COMMAND_ERROR_IS_FATAL ANY)")
  configure_file(${PROJECT_SOURCE_DIR}/packaging/launcher.sh.in launcher.sh @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/launcher.sh DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME spile)
  return()
endif()

# The test environment's pyarrow has other libraries of the same names, so a checkout needs private copies too.
cmake_path(GET Python_EXECUTABLE PARENT_PATH test_tools) # with patchelf
add_custom_command(
  OUTPUT package.stamp
  COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${test_tools}
          ${Python_EXECUTABLE} ${installer} ${toolchain} ${PROJECT_BINARY_DIR} ${package} all
  COMMAND ${CMAKE_COMMAND} -E touch package.stamp
  DEPENDS ${installer} spile_extension spile spile_core spile_sandbox spile_http spile_pipeline spile_cloud spile_sql_engine
          spile_ui spile_server
  COMMENT "Installing the binaries of the Python package"
  VERBATIM)
add_custom_target(spile_python ALL DEPENDS package.stamp)
