cmake_minimum_required(VERSION 3.21)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(unbraid VERSION ${version} LANGUAGES CXX)

option(UNBRAID_PYTHON "Build the Python module" OFF)
option(UNBRAID_TESTS "Build the C++ tests" OFF)
option(UNBRAID_BENCH "Build the C++ benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra)

include(cmake/dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cpp$")
add_library(unbraid STATIC ${sources})
add_library(unbraid::unbraid ALIAS unbraid)
target_compile_features(unbraid PUBLIC cxx_std_20)
# Eigen picks its allocator by instruction set. Matrices cross the API, so pin it to one that suits
# every caller, one built with -march=native included.
target_compile_definitions(unbraid PUBLIC EIGEN_MAX_ALIGN_BYTES=64 PRIVATE EIGEN_DONT_PARALLELIZE)
target_include_directories(unbraid PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(unbraid PUBLIC Eigen3::Eigen PRIVATE OpenMP::OpenMP_CXX)

include(cmake/kernels.cmake)
include(cmake/install.cmake)

# For the tests and benchmarks, which also reach below the public API.
add_library(unbraid_internal INTERFACE)
target_include_directories(unbraid_internal INTERFACE src)
target_compile_definitions(unbraid_internal INTERFACE ${UNBRAID_DISPATCH_DEFINITIONS})
target_link_libraries(unbraid_internal INTERFACE unbraid)

if(UNBRAID_PYTHON)
  add_subdirectory(python)
endif()
if(UNBRAID_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(UNBRAID_BENCH)
  add_subdirectory(bench/cpp)
endif()
