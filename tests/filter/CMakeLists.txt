spile_test(filter_tests spile_core)
