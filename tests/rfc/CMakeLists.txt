find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED)

add_library(fake_gss MODULE fake_gss/fake_gss.cpp)
target_include_directories(fake_gss PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(fake_gss PRIVATE LINKER:-Bsymbolic-functions)
add_library(fake_gss_path INTERFACE)
target_compile_definitions(fake_gss_path INTERFACE FAKE_GSS_LIBRARY="$<TARGET_FILE:fake_gss>")
add_dependencies(fake_gss_path fake_gss)

add_library(rfc_test_support STATIC support/support.cpp)
target_link_libraries(rfc_test_support PUBLIC spile_core ZLIB::ZLIB OpenSSL::Crypto GTest::gtest)
spile_test(rfc_tests rfc_test_support fake_gss_path)
