# The Python package. The target serac_python makes it importable from python/ in the build folder, for the tests, and
# a wheel build (SKBUILD) installs it.

find_package(Python3 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "Python's headers are missing: install python3-dev")
  endif()
  return()
endif()

file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(serac_python MODULE ${native_sources})
set_target_properties(serac_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                                              LIBRARY_OUTPUT_DIRECTORY python/serac)
target_link_libraries(serac_python PRIVATE serac_internal Python3::Module)
target_link_options(serac_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  set_target_properties(serac_python serac_cli PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS serac_python serac_cli DESTINATION serac)
  if(carried_duckdb)
    install(FILES "${carried_duckdb}/libduckdb.so" DESTINATION serac)
    install(FILES "${carried_duckdb}/LICENSE" DESTINATION serac RENAME LICENSE.duckdb)
  endif()
else()
  set_target_properties(serac_python PROPERTIES EXCLUDE_FROM_ALL ON)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/serac)
  file(GLOB python_sources CONFIGURE_DEPENDS python/serac/*.py)
  foreach(source ${python_sources} ${PROJECT_BINARY_DIR}/serac)
    get_filename_component(name ${source} NAME)
    file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/python/serac/${name} SYMBOLIC)
  endforeach()
endif()
