cmake_minimum_required(VERSION 4.4)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(unbraid VERSION ${version} LANGUAGES CXX)
set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "unbraid needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name a newer compiler in the environment variable CXX.")
endif()

option(UNBRAID_PYTHON "Build the Python module" OFF)
option(UNBRAID_TESTS "Build the C++ tests" OFF)
option(UNBRAID_BENCH "Build the C++ benchmarks" OFF)
option(UNBRAID_PRECOMPILE "Precompile Eigen: quicker, but clang-tidy cannot read such a build" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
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
target_compile_features(unbraid PUBLIC cxx_std_23)
# Eigen picks its allocator by instruction set. Matrices cross the API, so pin it to one that suits
# every caller, one built with -march=native included.
target_compile_definitions(unbraid PUBLIC EIGEN_MAX_ALIGN_BYTES=64 PRIVATE EIGEN_DONT_PARALLELIZE)
target_include_directories(unbraid PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_include_directories(unbraid SYSTEM PUBLIC $<BUILD_INTERFACE:${EIGEN_INCLUDE_DIR}>
                           PRIVATE ${BOOST_MATH_INCLUDE_DIR})
target_link_libraries(unbraid PRIVATE OpenMP::OpenMP_CXX)
if(UNBRAID_PRECOMPILE)
  target_precompile_headers(unbraid PRIVATE <Eigen/Core> <algorithm> <format> <ranges>)
endif()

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
