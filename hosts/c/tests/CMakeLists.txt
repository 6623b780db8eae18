cmake_minimum_required(VERSION 3.19)
project(TeemTests C)
add_compile_options(-Wall -Wextra -Werror -g -O1)
add_subdirectory(../examples examples)

find_package(Teem REQUIRED)
find_package(Threads REQUIRED)
set(sanitizers -fsanitize=address,leak,undefined -fno-sanitize-recover=all)
add_executable(interface check.c characters.c errors.c levels.c scenarios.c threads.c)
target_compile_options(interface PRIVATE ${sanitizers})
target_link_libraries(interface Teem::teem Threads::Threads m ${sanitizers})

# These are apart, as OpenGL's drivers keep threads and memory.
find_package(SDL2 REQUIRED)
find_package(OpenGL REQUIRED)
add_executable(drawing check.c picture.c shaders.c)
target_link_libraries(drawing Teem::teem SDL2::SDL2 OpenGL::GL m)
