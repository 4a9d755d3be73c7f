# libserac.so and libserac.a, which show the public symbols alone.

add_library(serac_shared SHARED $<TARGET_OBJECTS:serac_objects> $<TARGET_OBJECTS:serac_fetched>)
set_target_properties(serac_shared PROPERTIES OUTPUT_NAME serac VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(serac_shared PRIVATE serac_dependencies)

# One object with everything else made local, so that no internal name can clash with a program's own.
add_custom_command(OUTPUT libserac.a
  COMMAND ${CMAKE_LINKER} -r -o serac.o --whole-archive $<TARGET_FILE:serac_internal>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=serac_* serac.o
  COMMAND ${CMAKE_COMMAND} -E rm -f libserac.a
  COMMAND ${CMAKE_AR} rcs libserac.a serac.o
  DEPENDS serac_internal VERBATIM)
add_custom_target(serac_static ALL DEPENDS libserac.a)

include(cmake/python.cmake)
