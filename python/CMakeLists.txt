find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${binding_sources})
target_compile_definitions(_core PRIVATE EIGEN_DONT_PARALLELIZE UNBRAID_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE unbraid::unbraid)

nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core>
                  DEPENDS _core)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION unbraid COMPONENT python
        EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY DESTINATION unbraid COMPONENT python EXCLUDE_FROM_ALL)
