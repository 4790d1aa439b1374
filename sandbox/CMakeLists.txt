spile_library(spile_sandbox spile_sandbox ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(spile_sandbox PUBLIC spile_core PRIVATE SQLite3::SQLite3 OpenSSL::SSL pugixml::pugixml ZLIB::ZLIB)
