# Compiles src/kernels/*.simd.cpp once per instruction set, into the library.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernels/*.simd.cpp)

function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(kernels_${isa} PRIVATE src)
  target_include_directories(kernels_${isa} SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
  target_compile_definitions(kernels_${isa} PRIVATE UNBRAID_KERNEL_ISA=${isa})
  # Optimised in every build type: code left out of line could be shared between the sets.
  target_compile_options(kernels_${isa} PRIVATE -O3 -fno-math-errno -ffp-contract=fast -Wno-psabi ${ARGN})
  target_sources(unbraid PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma -mtune=haswell)
  # GCC 12 warns about its own AVX-512 intrinsics.
  add_kernels(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma
              -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  set(UNBRAID_DISPATCH_DEFINITIONS UNBRAID_X86)
  target_compile_definitions(unbraid PRIVATE ${UNBRAID_DISPATCH_DEFINITIONS})
endif()
