#include "support/speakers.h"

#include "io/file.h"
#include "support/data.h"

namespace doppio::testing {

void WriteSpeakerModel(const Workspace& work, const std::string& folder) {
  work.Write("speakers.config", R"(
input-node name=input dim=13
component name=frames type=AffineComponent input-dim=39 output-dim=16 param-stddev=0.02
component-node name=frames component=frames input=Append(Offset(input, -1), input, Offset(input, 1))
component name=relu type=RectifiedLinearComponent dim=16
component-node name=relu component=relu input=frames
component name=sums type=StatisticsExtractionComponent input-dim=16 input-period=1 output-period=1 include-variance=true
component-node name=sums component=sums input=relu
component name=pool type=StatisticsPoolingComponent input-dim=33 left-context=0 right-context=10000 output-stddevs=true
component-node name=pool component=pool input=sums
component name=embed type=AffineComponent input-dim=32 output-dim=8 bias-stddev=0
component-node name=embed component=embed input=pool
output-node name=output input=embed
)");
  work.Run(fmt::format("mkdir {0}; nnet3-init speakers.config {0}/final.ext.raw", folder));
  work.Write(folder + "/mfcc.conf", "--sample-frequency=8000\n--dither=0\n--snip-edges=false\n");
  work.Write(folder + "/mean.vec", " [ 0.5 -1 0 2 1 -0.5 0.25 -2 ]\n");
  WriteObject(work.Path(folder + "/transform.mat"), GaussianMatrix(6, 8, 1), true);
}

}  // namespace doppio::testing
