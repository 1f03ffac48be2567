cmake_minimum_required(VERSION 3.18)
project(geselle VERSION 0.3.0 LANGUAGES C)

option(GESELLE_WERROR "Treat warnings as errors" OFF)
option(GESELLE_SANITIZE "Build with ASan and UBSan" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
	glib-2.0>=2.72 gio-unix-2.0 json-c libmicrohttpd libcurl sqlite3 libpcre2-8 libgit2
	gumbo md4c gmp mpfr)
find_library(UDUNITS udunits2 REQUIRED)

add_compile_definitions(_GNU_SOURCE PCRE2_CODE_UNIT_WIDTH=8 GESELLE_VERSION="${PROJECT_VERSION}")
add_compile_options(-g -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
	-Wvla -Wno-unused-parameter -Wno-missing-field-initializers -fstack-protector-strong
	"SHELL:-include ${PROJECT_SOURCE_DIR}/src/base/banned.h")
add_link_options(LINKER:-z,relro,-z,now,--as-needed)
if(GESELLE_WERROR)
	add_compile_options(-Werror)
endif()
if(GESELLE_SANITIZE)
	add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
		-fno-omit-frame-pointer)
	add_link_options(-fsanitize=address,undefined)
else()
	add_compile_options(-O2)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE commands CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM sources ${commands})
add_library(core STATIC ${sources})
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC PkgConfig::LIBS ${UDUNITS} m)

add_executable(geselle ${commands})
target_link_libraries(geselle core)

# One program per file: tests/unit/NAME.c becomes unit/NAME, bench/NAME.c becomes bench/NAME.
foreach(folder tests/unit bench)
	get_filename_component(group ${folder} NAME)
	add_custom_target(${group}-programs)
	file(GLOB programs CONFIGURE_DEPENDS ${folder}/*.c)
	foreach(file ${programs})
		get_filename_component(name ${file} NAME_WE)
		add_executable(${group}-${name} EXCLUDE_FROM_ALL ${file})
		target_link_libraries(${group}-${name} core)
		set_target_properties(${group}-${name} PROPERTIES
			OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${group})
		add_dependencies(${group}-programs ${group}-${name})
	endforeach()
endforeach()

add_library(kill-at MODULE EXCLUDE_FROM_ALL tests/support/kill_at.c)
add_dependencies(unit-programs kill-at)

file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
	include(${part})
endforeach()
