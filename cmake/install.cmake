# What `make install` and the packages hold. Every path inside is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS serac_cli DESTINATION bin)
install(TARGETS serac_shared EXPORT serac LIBRARY DESTINATION lib INCLUDES DESTINATION include)

# Left to CMake, a target that gets a new RPATH when it is installed is linked with an empty entry in the old one, and so
# loads libraries from the working directory. The slashes make room for the new one instead.
function(change_installed_rpath target folder rpath)
  string(REPEAT "/" 20 room)
  set(built "${room}${CMAKE_BUILD_RPATH}")
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${built}")
  install(CODE "file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\"
                     OLD_RPATH \"${built}\" NEW_RPATH \"${rpath}\")")
endfunction()
change_installed_rpath(serac_cli bin "$ORIGIN/../lib/serac")
change_installed_rpath(serac_shared lib "$ORIGIN/serac")

install(FILES ${PROJECT_BINARY_DIR}/libserac.a DESTINATION lib)
install(DIRECTORY include/serac DESTINATION include)
# In a folder of its own, so that it is never taken for the system's DuckDB.
install(FILES "${SERAC_DEPS}/duckdb/libduckdb.so" DESTINATION lib/serac)
install(FILES "${SERAC_DEPS}/duckdb/LICENSE" DESTINATION share/doc/serac RENAME LICENSE.duckdb)
install(FILES LICENSE DESTINATION share/doc/serac)
install(DIRECTORY docs/ DESTINATION share/doc/serac)

install(EXPORT serac NAMESPACE serac:: FILE serac-config.cmake DESTINATION lib/cmake/serac)
write_basic_package_version_file(serac-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/serac-config-version.cmake DESTINATION lib/cmake/serac)

set(private_libraries ${linked_names} m pthread ${CMAKE_DL_LIBS})
list(JOIN private_libraries " -l" private_libraries)
configure_file(cmake/serac.pc.in serac.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/serac.pc DESTINATION lib/pkgconfig)

# The program writes its own manual page and completions.
function(install_generated kind folder name)
  add_custom_command(OUTPUT share/${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory share
    COMMAND serac_cli generate ${kind} --output share/${name}
    DEPENDS serac_cli VERBATIM)
  add_custom_target(serac_${kind} ALL DEPENDS share/${name})
  install(FILES ${PROJECT_BINARY_DIR}/share/${name} DESTINATION share/${folder})
endfunction()
install_generated(man man/man1 serac.1)
install_generated(bash bash-completion/completions serac)
install_generated(zsh zsh/site-functions _serac)
install_generated(fish fish/vendor_completions.d serac.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The serac project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Apache Iceberg without a JVM: a command line, a catalog server and a C library")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "serac loads, queries, changes and maintains Iceberg tables on one machine.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libssl3, libedit2, libmicrohttpd12, librdkafka1, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpq5)
include(CPack)
