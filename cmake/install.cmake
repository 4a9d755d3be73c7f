# What `make install` and the packages hold. Every path inside is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)

set_target_properties(serac_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/serac")
set_target_properties(serac_shared PROPERTIES INSTALL_RPATH "$ORIGIN/serac")
install(TARGETS serac_cli DESTINATION bin)
install(TARGETS serac_shared EXPORT serac LIBRARY DESTINATION lib INCLUDES DESTINATION include)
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

get_target_property(private_libraries serac_dependencies INTERFACE_LINK_LIBRARIES)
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
