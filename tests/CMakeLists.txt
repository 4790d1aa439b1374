find_package(GTest CONFIG REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
