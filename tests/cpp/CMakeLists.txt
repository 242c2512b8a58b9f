# One program a file, so that a change rebuilds and reruns little.
find_package(GTest REQUIRED)
add_custom_target(cpp_tests)
file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE unbraid_internal GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(cpp_tests ${name})
endforeach()

# The example checks its own results.
add_executable(tour ${PROJECT_SOURCE_DIR}/examples/tour/main.cpp)
target_link_libraries(tour PRIVATE unbraid::unbraid)
add_test(NAME tour COMMAND tour)
add_dependencies(cpp_tests tour)
