# Puts the files of the server's web page into the program, each as an array named after it.

file(GLOB page_files CONFIGURE_DEPENDS src/server/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(page_arrays "")
foreach(page_file ${page_files})
  get_filename_component(name ${page_file} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${page_file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
  string(APPEND page_arrays "static const unsigned char ${name}[] = {${bytes}};\n")
endforeach()
file(CONFIGURE OUTPUT generated/server/page_files.h CONTENT "${page_arrays}")
set_source_files_properties(src/server/routes/page_routes.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
