spile_test(sink_tests spile_pipeline)
