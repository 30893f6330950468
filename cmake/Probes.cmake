# Finds the CUDA toolkit, if there is one, and compiles the probe kernels into a blob that the
# driver loads at run time. The program links no CUDA library.
option(WAVECAST_CUDA "Build the GPU probes if a CUDA toolkit is found" ON)
set(WAVECAST_HAS_CUDA OFF)
if(WAVECAST_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(WAVECAST_HAS_CUDA ON)
  endif()
endif()
if(NOT WAVECAST_HAS_CUDA)
  message(STATUS "No CUDA toolkit 12 or later: 'wavecast measure' is left out")
  return()
endif()

# Machine code for each generation that this nvcc knows, and PTX for later ones.
execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE known)
set(targets "")
foreach(number 60 70 75 80 90 100 110 120)
  if(known MATCHES "sm_${number}\n")
    list(APPEND targets "-gencode=arch=compute_${number},code=sm_${number}")
    set(newest ${number})
  endif()
endforeach()

set(PROBE_IMAGE "${PROJECT_BINARY_DIR}/probes.fatbin")
add_custom_command(
  OUTPUT "${PROBE_IMAGE}"
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -fatbin -Wno-deprecated-gpu-targets ${targets}
          "-gencode=arch=compute_${newest},code=compute_${newest}" -Xfatbin -compress-all
          "-I${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/measure/probes/probes.cu" -o "${PROBE_IMAGE}"
  DEPENDS measure/probes/probes.cu measure/probes/probe_args.hpp
  COMMENT "Compiling the probe kernels"
  VERBATIM)
enable_language(ASM)
configure_file(cmake/probe_image.S.in probe_image.S @ONLY)
set_source_files_properties("${PROJECT_BINARY_DIR}/probe_image.S" PROPERTIES OBJECT_DEPENDS "${PROBE_IMAGE}")
