find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)

add_executable(drain drain.cpp)
target_link_libraries(drain PRIVATE spile_core)

add_executable(floor floor.cpp)
target_link_libraries(floor PRIVATE spile_pipeline spile_sandbox Arrow::arrow_shared Parquet::parquet_shared)

add_executable(columns columns.cpp)
target_link_libraries(columns PRIVATE spile_pipeline Arrow::arrow_shared)
