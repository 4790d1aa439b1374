spile_test(scan_tests spile_sandbox)
