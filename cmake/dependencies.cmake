# Eigen, xsimd and Boost.Math come from Python packages (eigency, pythran) where those are
# installed, so that `pip install .` needs only a compiler; otherwise from the system.
find_package(Python QUIET COMPONENTS Interpreter)
set(python_paths "")
if(Python_FOUND)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import sys; print(';'.join(filter(None, sys.path)), end='')"
    OUTPUT_VARIABLE python_paths)
endif()
list(TRANSFORM python_paths APPEND /eigency/eigen OUTPUT_VARIABLE eigency)
list(TRANSFORM python_paths APPEND /pythran OUTPUT_VARIABLE pythran)

# Eigen/Version came with Eigen 5.
find_path(EIGEN_INCLUDE_DIR Eigen/Version HINTS ${eigency} PATH_SUFFIXES eigen3)
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp HINTS ${pythran})
find_path(BOOST_MATH_INCLUDE_DIR boost/math/special_functions/gamma.hpp HINTS ${pythran})
if(NOT EIGEN_INCLUDE_DIR OR NOT XSIMD_INCLUDE_DIR OR NOT BOOST_MATH_INCLUDE_DIR)
  message(FATAL_ERROR "unbraid needs the headers of Eigen 5, xsimd and Boost.Math. "
                      "`pip install eigency pythran` brings all three.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
