#!/bin/sh
# run-cpp-tests.sh BUILD: runs a build's C++ test programs, and counts the tests in them.
set -e
ctest --test-dir "$1" --output-on-failure --no-tests=error
echo "C++ tests passed: $(grep -c '^\[       OK \]' "$1/Testing/Temporary/LastTest.log")"
