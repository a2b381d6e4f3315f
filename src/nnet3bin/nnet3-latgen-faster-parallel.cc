#include "base/command-line.h"
#include "base/threads.h"
#include "decoder/network-scorer.h"

namespace doppio {

void Nnet3LatgenFasterParallel(CommandLine& cli) {
  cli.Usage("Decodes features into lattices, as nnet3-latgen-faster does, on the given number of threads.",
            "nnet3-latgen-faster-parallel --num-threads=4 --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl "
            "HCLG.fst scp:feats.scp ark:lat.ark");
  int32_t threads = 1;
  cli.Add(threads, "num-threads", "Utterances to decode at once").Between(0, 1024);
  cli.Ignore("num-threads-total", 0);
  cli.AfterParsing([&] { SetNumThreads(std::max(threads, 1)); });
  DecodeWithNetwork(cli);
}

}  // namespace doppio
