# Eigen and xsimd come from Python packages (cmeel-eigen, pythran) where those are installed, so
# that `pip install .` needs only a compiler; otherwise from the system.
find_package(Python QUIET COMPONENTS Interpreter)
set(python_paths "")
if(Python_FOUND)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import sys; print(';'.join(filter(None, sys.path)), end='')"
    OUTPUT_VARIABLE python_paths)
endif()
list(TRANSFORM python_paths APPEND /cmeel.prefix OUTPUT_VARIABLE eigen_hints)
list(TRANSFORM python_paths APPEND /pythran OUTPUT_VARIABLE xsimd_hints)

find_package(Eigen3 3.4 REQUIRED NO_MODULE HINTS ${eigen_hints})
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp HINTS ${xsimd_hints} REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
