cmake_minimum_required(VERSION 3.22)
project(wavecast VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(WAVECAST_WERROR "Treat compiler warnings as errors" OFF)
option(WAVECAST_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Dependencies.cmake)
include(cmake/Probes.cmake)

add_library(wavecast-options INTERFACE)
target_include_directories(wavecast-options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(wavecast-options SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
target_compile_options(wavecast-options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers $<$<BOOL:${WAVECAST_WERROR}>:-Werror>
  # Fused multiply-adds would make fits and emulated arithmetic differ between processors.
  -ffp-contract=off)

# One static library from every source file in the given folders.
function(wavecast_library name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC wavecast-options)
endfunction()

wavecast_library(wavecast-model model/* model/trace/*)
target_include_directories(wavecast-model SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(wavecast-model PRIVATE Eigen3::Eigen)

wavecast_library(wavecast-measure measure measure/probes)
target_link_libraries(wavecast-measure PUBLIC wavecast-model)
if(WAVECAST_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS measure/cuda/*.cpp)
  target_sources(wavecast-measure PRIVATE ${cuda_sources} "${PROJECT_BINARY_DIR}/probe_image.S")
  target_include_directories(wavecast-measure SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(wavecast-measure PRIVATE WAVECAST_HAS_CUDA)
  target_link_libraries(wavecast-measure PRIVATE ${CMAKE_DL_LIBS})
endif()

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/data" data/*.toml data/*.csv)
list(TRANSFORM data_files PREPEND "${PROJECT_SOURCE_DIR}/data/" OUTPUT_VARIABLE data_paths)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/data" "-DFILES=${data_files}"
          -DOUTPUT=embedded_files.cpp -P "${PROJECT_SOURCE_DIR}/cmake/embed_data.cmake"
  DEPENDS ${data_paths} cmake/embed_data.cmake
  COMMENT "Embedding data/"
  VERBATIM)
set_source_files_properties("${PROJECT_BINARY_DIR}/embedded_files.cpp" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

wavecast_library(wavecast-app src/system src/input src/input/* src/toolchain src/report src/app)
target_sources(wavecast-app PRIVATE "${PROJECT_BINARY_DIR}/embedded_files.cpp")
target_include_directories(wavecast-app SYSTEM PRIVATE ${TOML_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${ELF_INCLUDE_DIR}
  ${XXHASH_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(wavecast-app PUBLIC wavecast-measure PRIVATE ${ELF_LIBRARIES})
# Little here is hot, so it gets the optimisation that compiles faster.
target_compile_options(wavecast-app PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(src/input/found/json_splitter.cpp src/input/found/json_documents.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(wavecast-cli ${cli_sources})
set_target_properties(wavecast-cli PROPERTIES OUTPUT_NAME wavecast)
target_include_directories(wavecast-cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_compile_definitions(wavecast-cli PRIVATE WAVECAST_VERSION="${PROJECT_VERSION}")
target_compile_options(wavecast-cli PRIVATE $<$<CONFIG:Release>:-O1>)
# With only libc to load, it starts at once and runs on a GPU machine that has nothing installed.
target_link_libraries(wavecast-cli PRIVATE wavecast-app -static-libstdc++ -static-libgcc)

if(WAVECAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
