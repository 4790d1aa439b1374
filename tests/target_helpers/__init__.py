"""Servers, emulators and independent readers for the tests and benchmarks of targets."""
