option(GESELLE_TSAN "Build with ThreadSanitizer" OFF)

if(GESELLE_TSAN)
	set(wrappers ${PROJECT_SOURCE_DIR}/tests/support/tsan.c)
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrappers})
	file(STRINGS ${wrappers} wrapped REGEX "^WRAP")
	list(TRANSFORM wrapped REPLACE "^WRAP\\(([a-z_]+),.*" "LINKER:--wrap=\\1")
	target_sources(core PRIVATE ${wrappers})
	target_compile_options(core PUBLIC -O1 -fsanitize=thread)
	# GIO's own calls want the wrappers too, even in a program that takes no lock itself.
	target_link_options(core PUBLIC -fsanitize=thread ${wrapped}
		LINKER:--undefined=__wrap_g_mutex_lock)

	add_executable(race tests/support/race.c)
	target_link_libraries(race core)
else()
	# Never built: it tells the linter how these compile.
	add_library(tsan-sources OBJECT EXCLUDE_FROM_ALL tests/support/tsan.c tests/support/race.c)
	target_link_libraries(tsan-sources core)
endif()
