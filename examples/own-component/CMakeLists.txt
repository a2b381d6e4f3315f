cmake_minimum_required(VERSION 3.22)
project(OwnComponent CXX)

find_package(Doppio 0.1 REQUIRED)
add_executable(train-with-swish train-with-swish.cc)
target_link_libraries(train-with-swish PRIVATE Doppio::doppio)
