"""The parts of test_pipeline_model.py."""
