#pragma once

#include <fmt/core.h>

#include <string>

#include "support/workspace.h"

namespace doppio::testing {

// The start of a command for this many ranks, on this machine alone. A hang ends after two minutes, with status 124.
// Open MPI 5 cannot be confined to the loopback interface.
inline std::string Mpirun(int ranks) {
  return fmt::format(
      "timeout 120 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader "
      "$(mpirun --version | grep -q ') 4' && echo --mca oob_tcp_if_include lo) -x OMP_NUM_THREADS=1 -n {} ",
      ranks);
}

inline bool HaveMpi(const Workspace& work) {
  return work.Try(R"sh(command -v mpirun && test -f "$(dirname "$(command -v doppio)")/../lib/libdoppio-mpi.so")sh")
             .status == 0;
}

}  // namespace doppio::testing
