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

option(UNBRAID_EMULATE_512 "Give the baseline kernels AVX-512's vector width, for tests" OFF)
if(UNBRAID_EMULATE_512)
  add_kernels(baseline -DXSIMD_WITH_EMULATED=1 "-DXSIMD_DEFAULT_ARCH=emulated<512>")
else()
  add_kernels(baseline)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma -mtune=haswell)
  add_kernels(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma
              -mprefer-vector-width=512)
  set(UNBRAID_DISPATCH_DEFINITIONS UNBRAID_X86)
  target_compile_definitions(unbraid PRIVATE ${UNBRAID_DISPATCH_DEFINITIONS})
endif()
