// What Doppio needs from MPI. It is in a module of its own, so that nothing else depends on MPI being there.
#pragma once

#include <cstdint>
#include <string>

#include "cudamatrix/device/collectives.h"

namespace doppio::cluster {

// Its sums are of host memory.
class Transport : public cudamatrix::Collectives {
 public:
  struct Place {
    int32_t rank = 0;
    int32_t size = 1;
    int32_t local_rank = 0;  // Among the ranks of this host.
    int32_t local_size = 1;
  };

  virtual Place place() const = 0;

  // Waiting for other ranks any longer is an Error. 0 means no limit.
  virtual void SetPatience(double seconds) = 0;

  virtual void Broadcast(std::string& bytes, int32_t from) = 0;
  virtual void Finalize() = 0;
  virtual void Abort(int status) = 0;
};

}  // namespace doppio::cluster

// Initializes MPI. The result is never destroyed.
extern "C" doppio::cluster::Transport* DoppioOpenMpi();
