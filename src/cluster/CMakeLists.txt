doppio_folder(cluster MODULE mpi)

# mpi/ is a module of its own, built where MPI is installed and loaded only for --distributed.

option(DOPPIO_MPI "Support distributed training where MPI is installed" ON)
if(DOPPIO_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(DOPPIO_MPI AND MPI_CXX_FOUND)
  add_library(doppio-mpi MODULE mpi/transport.cc)
  target_link_libraries(doppio-mpi PRIVATE doppio MPI::MPI_CXX)
endif()
