#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/network-table.h"

namespace doppio::nnet3bin {

void Nnet3LatgenFasterLookahead(CommandLine& cli) {
  cli.Usage("Decodes features into lattices, with a graph that is composed as the search goes.",
            "nnet3-latgen-faster-lookahead final.mdl HCLr.fst Gr.fst disambig_tid.int scp:feats.scp ark:lat.ark");
  AddArithmeticFlags(cli);
  AddThreadsFlag(cli);
  DecodeWithNetwork(cli, {}, {.composed = true});
}

}  // namespace doppio::nnet3bin
