# Runs on the staged files, and adds what Debian's policy asks of a package but not of `cmake --install`.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file("${CMAKE_CURRENT_LIST_DIR}/changelog.in" "${share}/doc/raa/changelog" @ONLY NO_SOURCE_PERMISSIONS)
configure_file("${CMAKE_CURRENT_LIST_DIR}/copyright" "${share}/doc/raa/copyright" COPYONLY NO_SOURCE_PERMISSIONS)
execute_process(COMMAND install -D -m 644 "${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${share}/lintian/overrides/raa"
  COMMAND_ERROR_IS_FATAL ANY)

file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n ${pages} "${share}/doc/raa/changelog" COMMAND_ERROR_IS_FATAL ANY)
