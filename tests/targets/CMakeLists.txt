find_package(Arrow CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_executable(feed feed.cpp)
target_link_libraries(feed PRIVATE spile_pipeline Arrow::arrow_shared nlohmann_json::nlohmann_json)

add_executable(record_sql record_sql.cpp)
target_link_libraries(record_sql PRIVATE spile_pipeline nlohmann_json::nlohmann_json)

add_executable(call_store call_store.cpp)
target_link_libraries(call_store PRIVATE spile_pipeline)

add_library(fake_odbc MODULE fake_odbc.cpp)
target_link_libraries(fake_odbc PRIVATE spile_core nlohmann_json::nlohmann_json)
