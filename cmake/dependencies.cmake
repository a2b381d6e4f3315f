# Libraries that every folder uses. A folder finds the ones that only it needs in its own CMakeLists.txt.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
