add_library(fake_sdk MODULE fake_sdk/container.cpp fake_sdk/connection.cpp)
target_link_libraries(fake_sdk PRIVATE spile_core)
set_target_properties(fake_sdk PROPERTIES OUTPUT_NAME sapnwrfc LIBRARY_OUTPUT_DIRECTORY sdk/lib)

spile_test(connection_tests spile_sandbox rfc_test_support fake_gss_path)
target_compile_definitions(connection_tests PRIVATE FAKE_SDK_HOME="${CMAKE_CURRENT_BINARY_DIR}/sdk")
add_dependencies(connection_tests fake_sdk)
