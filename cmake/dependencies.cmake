# The system's libraries, and the sources that the dependency script fetches into SERAC_DEPS.

if(DEFINED ENV{SERAC_DEPS})
  set(default_deps "$ENV{SERAC_DEPS}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(default_deps "$ENV{XDG_CACHE_HOME}/serac")
else()
  set(default_deps "$ENV{HOME}/.cache/serac")
endif()
set(SERAC_DEPS "${default_deps}" CACHE PATH "Where fetched dependencies are kept")

# A wheel is built by pip, without the Makefile that installs the dependencies first.
if(SKBUILD)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env SERAC_DEPS=${SERAC_DEPS} bash scripts/deps/build.sh
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()

# An RPATH, unlike a RUNPATH, also serves the libraries that carried libraries need, and a sanitizer's dlopen().
set(CMAKE_BUILD_RPATH "${SERAC_DEPS}/duckdb")
add_link_options(LINKER:--disable-new-dtags)

add_library(serac_dependencies INTERFACE)
target_include_directories(serac_dependencies SYSTEM INTERFACE
  "${SERAC_DEPS}/nanoarrow/include" "${SERAC_DEPS}/croaring" "${SERAC_DEPS}/duckdb/include")

find_package(PkgConfig REQUIRED)
set(library_list ${PROJECT_SOURCE_DIR}/scripts/deps/libraries.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_list})
file(STRINGS ${library_list} library_lines REGEX "^[^#]")
set(linked_names "")
set(missing "")
foreach(line ${library_lines})
  separate_arguments(columns UNIX_COMMAND "${line}")
  list(POP_FRONT columns module use part debian_package)
  pkg_check_modules(${module} QUIET ${module})
  if(NOT ${module}_FOUND)
    string(APPEND missing "\n  ${module} (in Debian: ${debian_package})")
    continue()
  endif()
  target_include_directories(serac_dependencies SYSTEM INTERFACE ${${module}_INCLUDE_DIRS})
  if(use STREQUAL "linked")
    target_link_libraries(serac_dependencies INTERFACE ${${module}_LINK_LIBRARIES})
    list(APPEND linked_names ${${module}_STATIC_LIBRARIES})
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "serac needs the development files of these libraries:${missing}")
endif()
target_link_libraries(serac_dependencies INTERFACE m pthread ${CMAKE_DL_LIBS})

file(GLOB fetched_sources CONFIGURE_DEPENDS "${SERAC_DEPS}/nanoarrow/src/*.c" "${SERAC_DEPS}/croaring/roaring.c")
add_library(serac_fetched OBJECT ${fetched_sources})
target_compile_options(serac_fetched PRIVATE -w -fno-sanitize=undefined)
target_compile_definitions(serac_fetched PRIVATE NANOARROW_IPC_WITH_ZSTD NANOARROW_IPC_WITH_LZ4)
target_link_libraries(serac_fetched PRIVATE serac_dependencies)
