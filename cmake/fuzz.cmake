# tests/fuzz/fuzz_NAME.c becomes the libFuzzer program fuzz/NAME, in a clang build whose SERAC_SANITIZE holds
# fuzzer-no-link. The target fuzz builds them all.
add_custom_target(fuzz)
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
foreach(source ${fuzz_sources})
  string(REGEX MATCH "fuzz_([^/]+)\\.c$" matched ${source})
  set(name ${CMAKE_MATCH_1})
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz OUTPUT_NAME ${name})
  target_include_directories(fuzz_${name} PRIVATE tests)
  target_link_libraries(fuzz_${name} PRIVATE serac_internal)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz fuzz_${name})
endforeach()
