# Builds the libraries, and installs them with their header, their shaders and files for CMake and pkg-config.
#
#     cmake -DPREFIX=/usr/local -P hosts/c/install.cmake
cmake_minimum_required(VERSION 3.19)

if(NOT PREFIX)
  message(FATAL_ERROR "Say where to install, before -P: cmake -DPREFIX=/usr/local -P ${CMAKE_CURRENT_LIST_FILE}")
endif()
get_filename_component(PREFIX "${PREFIX}" ABSOLUTE)
set(here "${CMAKE_CURRENT_LIST_DIR}")
set(manifest --locked --manifest-path "${here}/Cargo.toml")

# The compiler knows which of the system's libraries the static one needs.
execute_process(
  COMMAND cargo rustc ${manifest} --release --lib --color never -- --print native-static-libs
  ERROR_VARIABLE log ECHO_ERROR_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "native-static-libs: ([^\r\n]*)" _ "${log}")
set(SYSTEM_LIBRARIES "${CMAKE_MATCH_1}")

execute_process(
  COMMAND cargo metadata ${manifest} --no-deps --format-version 1
  OUTPUT_VARIABLE metadata COMMAND_ERROR_IS_FATAL ANY)
string(JSON built GET "${metadata}" target_directory)
file(STRINGS "${here}/Cargo.toml" VERSION REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" VERSION "${VERSION}")

if(CMAKE_HOST_WIN32)
  set(STATIC lib/teem_c.lib)
  set(SHARED bin/teem_c.dll)
  set(IMPORT lib/teem_c.dll.lib)
elseif(CMAKE_HOST_APPLE)
  set(STATIC lib/libteem_c.a)
  set(SHARED lib/libteem_c.dylib)
else()
  set(STATIC lib/libteem_c.a)
  set(SHARED lib/libteem_c.so)
endif()
foreach(library ${STATIC} ${SHARED} ${IMPORT})
  get_filename_component(name "${library}" NAME)
  get_filename_component(folder "${library}" DIRECTORY)
  file(INSTALL "${built}/release/${name}" DESTINATION "${PREFIX}/${folder}")
endforeach()

file(INSTALL "${here}/include/teem.h" DESTINATION "${PREFIX}/include")
file(INSTALL "${here}/shaders" "${here}/csharp" DESTINATION "${PREFIX}/share/teem")
set(wgsl "")
foreach(part pose/skinning pose/compact character/dyeing)
  file(READ "${here}/../../core/animation/src/${part}.wgsl" text)
  string(APPEND wgsl "${text}")
endforeach()
file(WRITE "${PREFIX}/share/teem/shaders/teem_skinning.wgsl" "${wgsl}")

configure_file("${here}/cmake/teem.pc.in" "${PREFIX}/lib/pkgconfig/teem.pc" @ONLY)
foreach(name TeemConfig.cmake TeemConfigVersion.cmake)
  configure_file("${here}/cmake/${name}.in" "${PREFIX}/lib/cmake/Teem/${name}" @ONLY)
endforeach()
