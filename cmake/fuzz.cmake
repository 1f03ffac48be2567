# tests/fuzz/NAME.c becomes fuzz/NAME: a libFuzzer program, or with any compiler a property test.
option(GESELLE_FUZZ "Link the targets of tests/fuzz with libFuzzer; needs clang" OFF)

file(GLOB targets CONFIGURE_DEPENDS tests/fuzz/*.c)
if(GESELLE_FUZZ)
	target_compile_options(core PUBLIC -fsanitize=fuzzer-no-link)
endif()
foreach(file ${targets})
	get_filename_component(name ${file} NAME_WE)
	add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${file})
	target_link_libraries(fuzz-${name} core)
	set_target_properties(fuzz-${name} PROPERTIES
		OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY fuzz)
	if(GESELLE_FUZZ)
		target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
	else()
		target_sources(fuzz-${name} PRIVATE tests/support/mutate.c)
		add_dependencies(unit-programs fuzz-${name})
	endif()
endforeach()

# Its input takes the place of the network.
target_link_options(fuzz-site PRIVATE LINKER:--wrap=http_send)
