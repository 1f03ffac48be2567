# What setting up needs in the program, what `make install` installs, and the .deb.
include(GNUInstallDirs)

pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
target_link_libraries(core PUBLIC PkgConfig::YAML)

# `geselle service install` fills in the template of the unit that is installed below.
set(unit ${PROJECT_SOURCE_DIR}/packaging/geselle.service.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${unit})
file(READ ${unit} text)
string(REPLACE "\n" "\\n" text "${text}")
file(CONFIGURE OUTPUT setup/unit_template.h CONTENT "#define UNIT_TEMPLATE \"@text@\"\n" @ONLY)
set_property(SOURCE src/setup/unit.c APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/setup)

# Debian 13 gives users a umask that would make the package's folders writable for the group.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
	GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(TARGETS geselle)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The prefix is known only now: `cmake --install --prefix` and CPack each set their own.
install(CODE "
	execute_process(RESULT_VARIABLE failed COMMAND python3 -B
		\"${PROJECT_SOURCE_DIR}/packaging/generate.py\" \"$<TARGET_FILE:geselle>\"
		\"\$ENV{DESTDIR}\" \"\${CMAKE_INSTALL_PREFIX}\" OUTPUT_VARIABLE written)
	if(failed)
		message(FATAL_ERROR \"packaging/generate.py failed\")
	endif()
	string(REGEX MATCHALL \"[^\\n]+\" written \"\${written}\")
	list(APPEND CMAKE_INSTALL_MANIFEST_FILES \${written})")

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Geselle project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MCP gateway that hands an agent's legwork to a local model")
set(CPACK_PACKAGE_DESCRIPTION "A cloud agent delegates tasks to a local model, which reads and edits
files in a cage. The same gateway gives every MCP client one set of tools
under one set of rules.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, ca-certificates, libudunits2-data, procps")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
include(CPack)
