# tests/LAYER/test_NAME.c becomes the program tests/LAYER_NAME. Other C files beside it, and those in tests/support, are
# linked into it. The target unit_LAYER builds a layer's programs, and unit builds all.

enable_testing()
add_custom_target(unit)

# Each test program links the whole library, which mold does several times faster than the usual linker.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=mold has_mold)
if(has_mold AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS tests/*/test_*.c)
foreach(source ${test_sources})
  string(REGEX MATCH "([^/]+)/test_([^/]+)\\.c$" matched ${source})
  set(layer ${CMAKE_MATCH_1})
  set(name ${layer}_${CMAKE_MATCH_2})

  if(NOT TARGET unit_${layer})
    add_custom_target(unit_${layer})
    add_dependencies(unit unit_${layer})
    file(GLOB helpers CONFIGURE_DEPENDS tests/${layer}/*.c tests/support/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]+$")
    if(helpers)
      add_library(helpers_${layer} STATIC EXCLUDE_FROM_ALL ${helpers})
      target_include_directories(helpers_${layer} PRIVATE tests)
      target_link_libraries(helpers_${layer} PRIVATE serac_internal)
    endif()
  endif()

  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  target_include_directories(${name} PRIVATE tests)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:helpers_${layer}> serac_internal cmocka)
  add_dependencies(unit_${layer} ${name})
  # Tests run from the top of the checkout, where the corpus is ../shared/corpus.
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_executable(run_statements EXCLUDE_FROM_ALL tests/sql/functions/run_statements.c)
set_target_properties(run_statements PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
target_link_libraries(run_statements PRIVATE serac_internal)
add_dependencies(unit run_statements)

# tests/faults/injector.c stands between the library and these.
foreach(function memory_alloc memory_zeroed memory_resize memory_strdup memory_printf memory_free open pread pwrite fsync
                 unlink)
  target_link_options(faults_operations PRIVATE "LINKER:--wrap=${function}")
endforeach()
# As tests/commit/network.c does.
foreach(function store_for_scheme catalog_lock catalog_unlock context_sleep clock_now_ms getentropy)
  target_link_options(commit_simulation PRIVATE "LINKER:--wrap=${function}")
endforeach()
if(SERAC_COVERAGE)
  # Its trials are forked, and gcov writes their counts in exit().
  target_compile_definitions(faults_operations PRIVATE _exit=exit)
endif()
