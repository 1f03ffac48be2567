# Compiles the dashboard's files into the binary, as a GResource.
pkg_get_variable(COMPILE_RESOURCES gio-2.0 glib_compile_resources)

file(GLOB_RECURSE web_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/web
	web/index.html web/assets/*.css web/assets/*.js web/assets/*.svg)
list(FILTER web_files EXCLUDE REGEX "(^|/)\\.|node_modules")
list(JOIN web_files "</file><file>" web_entries)
file(CONFIGURE OUTPUT web.xml CONTENT
	"<gresources><gresource prefix='/'><file>${web_entries}</file></gresource></gresources>")
list(TRANSFORM web_files PREPEND ${PROJECT_SOURCE_DIR}/web/)

add_custom_command(OUTPUT web.c
	COMMAND ${COMPILE_RESOURCES} --generate-source --c-name dashboard
		--sourcedir ${PROJECT_SOURCE_DIR}/web --target web.c web.xml
	DEPENDS ${web_files} ${PROJECT_BINARY_DIR}/web.xml VERBATIM)
target_sources(core PRIVATE ${PROJECT_BINARY_DIR}/web.c)
