cmake_minimum_required(VERSION 3.22)
project(wavecast VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Predicts a GPU kernel's occupancy, waves and time, and says why scaling breaks")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects serve the program and the shared library, which shows only include/wavecast.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(WAVECAST_WERROR "Treat compiler warnings as errors" OFF)
option(WAVECAST_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WAVECAST_PYTHON "Build the Python module" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Probes.cmake)

add_library(wavecast-options INTERFACE)
target_include_directories(wavecast-options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src"
  "${PROJECT_SOURCE_DIR}/include")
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

wavecast_library(wavecast-app src/system src/input src/input/* src/toolchain src/report src/report/* src/app)
wavecast_embed_data(wavecast-app "${PROJECT_SOURCE_DIR}")
target_include_directories(wavecast-app SYSTEM PRIVATE ${TOML_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${ELF_INCLUDE_DIR}
  ${XXHASH_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
# Programs carry the compression libraries within them. Shared objects load the system's.
target_link_libraries(wavecast-app PUBLIC wavecast-measure ${CMAKE_DL_LIBS}
  INTERFACE "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${STATIC_LIBRARIES},${SHARED_LIBRARIES}>")
# Little here is hot, so it gets the optimisation that compiles faster.
target_compile_options(wavecast-app PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(src/input/found/json_splitter.cpp src/input/found/json_documents.cpp
  src/report/render_json.cpp src/report/value.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

wavecast_library(wavecast-commands src/cli)
target_include_directories(wavecast-commands SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_compile_definitions(wavecast-commands PUBLIC WAVECAST_VERSION="${PROJECT_VERSION}")
target_compile_options(wavecast-commands PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(wavecast-commands PUBLIC wavecast-app)

# With only libc to load, a program starts at once and runs on a GPU machine that has nothing installed.
add_library(wavecast-standalone INTERFACE)
target_link_libraries(wavecast-standalone INTERFACE wavecast-commands
  -static-libstdc++ -static-libgcc)

add_executable(wavecast-cli src/program/main.cpp src/program/interruption.cpp)
set_target_properties(wavecast-cli PROPERTIES OUTPUT_NAME wavecast)
target_link_libraries(wavecast-cli PRIVATE wavecast-standalone)

add_library(wavecast SHARED src/library/wavecast.cpp)
add_library(wavecast::wavecast ALIAS wavecast)
set_target_properties(wavecast PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(wavecast PUBLIC cxx_std_20)
target_include_directories(wavecast PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(wavecast PRIVATE wavecast-commands)

if(WAVECAST_PYTHON)
  add_subdirectory(python bindings)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
if(WAVECAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
