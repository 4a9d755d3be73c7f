cmake_minimum_required(VERSION 3.20)
project(serac VERSION 0.1.0 LANGUAGES C)

set(SERAC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SERAC_TESTS "Define the test programs" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2 -ftree-vectorize")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
if(SERAC_SANITIZE)
  add_compile_options(-fsanitize=${SERAC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SERAC_SANITIZE})
endif()

include(cmake/dependencies.cmake)

# What every file of the project's own is compiled with.
add_library(serac_settings INTERFACE)
target_include_directories(serac_settings INTERFACE include src)
target_compile_options(serac_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers -Wmissing-prototypes -Wvla
                                                -Werror=implicit-function-declaration)
target_link_libraries(serac_settings INTERFACE serac_dependencies)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources "" ${cli_sources})
set(avx2_sources ${library_sources})
list(FILTER avx2_sources INCLUDE REGEX "_avx2\\.c$")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi2;-mpopcnt")
else()
  list(REMOVE_ITEM library_sources ${avx2_sources})
endif()
set_source_files_properties(src/base/version.c PROPERTIES COMPILE_DEFINITIONS SERAC_VERSION="${PROJECT_VERSION}")

include(cmake/page.cmake)

add_library(serac_objects OBJECT ${library_sources})
target_link_libraries(serac_objects PUBLIC serac_settings)

# The whole library with its internal symbols, for the command line and the tests.
add_library(serac_internal STATIC $<TARGET_OBJECTS:serac_objects> $<TARGET_OBJECTS:serac_fetched>)
target_link_libraries(serac_internal PUBLIC serac_settings)

if(cli_sources)
  add_executable(serac_cli ${cli_sources})
  set_target_properties(serac_cli PROPERTIES OUTPUT_NAME serac)
  target_link_libraries(serac_cli PRIVATE serac_internal)
endif()

include(cmake/libraries.cmake)
if(SERAC_TESTS)
  include(cmake/tests.cmake)
endif()
if(SERAC_SANITIZE MATCHES "fuzzer-no-link")
  include(cmake/fuzz.cmake)
endif()
