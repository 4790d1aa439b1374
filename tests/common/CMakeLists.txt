spile_test(common_tests spile_core)
