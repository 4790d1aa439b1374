#!/usr/bin/env bash
# usage: fuzz.sh BUILD SECONDS [NAME..]. Runs the named libFuzzer targets, or all, one after another.
set -euo pipefail
build=$1 seconds=$2
shift 2
[ $# -gt 0 ] || set -- $(cd tests/fuzz && ls ./*_fuzzer.cpp | xargs -n1 basename -s _fuzzer.cpp)
for name; do
  mkdir -p "$build/corpus/$name"
  dictionary=tests/fuzz/$name.dict
  "$build/tests/fuzz/${name}_fuzzer" "$build/corpus/$name" -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="$build/$name-" -print_final_stats=1 -print_funcs=0 $([ ! -e "$dictionary" ] || echo "-dict=$dictionary")
done
