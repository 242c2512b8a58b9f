#!/bin/bash
# check-installed.sh BUILD: uses the C++ package and the wheel from outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
export PATH=$root/.venv/bin:$PATH
unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# -march=native, since a caller's Eigen may use wider vectors than the library's.
cmake --install "$build" --prefix "$work/prefix" > /dev/null
cp -r "$root/examples/consumer" .
cmake -S consumer -B consumer/build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DCMAKE_CXX_FLAGS="-O1 -march=native" --log-level=WARNING
cmake --build consumer/build
consumer/build/consumer

# The wheel is built from the source package, with nothing but the declared requirements.
python -m pip install --quiet --disable-pip-version-check build
python -m build --outdir dist "$root" > build.log 2>&1 || { cat build.log; exit 1; }
python -m venv fresh
fresh/bin/pip install --quiet --disable-pip-version-check dist/*.whl
fresh/bin/python "$root/tools/main_job.py"
