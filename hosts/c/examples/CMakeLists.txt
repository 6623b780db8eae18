cmake_minimum_required(VERSION 3.19)
project(TeemExamples C)

find_package(Teem 0.1 REQUIRED)
add_executable(first first.c)
target_link_libraries(first Teem::teem_static)

find_package(SDL2 REQUIRED)
find_package(OpenGL REQUIRED)
add_executable(crowd crowd/main.c crowd/painter.c crowd/program.c)
target_link_libraries(crowd Teem::teem SDL2::SDL2 OpenGL::GL m)
