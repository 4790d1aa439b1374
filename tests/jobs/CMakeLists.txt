spile_test(job_tests spile_pipeline)
