#include "nnet3/model/acoustic-model.h"

#include "base/error.h"
#include "io/file.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/plan/frames.h"

namespace doppio {

int32_t AcousticModel::OutputDim() const { return nnet.nodes()[nnet.NodeIndex("output", Node::Kind::kOutput)].dim; }

void Read(Reader& in, AcousticModel& model) {
  if (in.PeekToken() == "<Nnet3>") {
    Fail("this is a raw network, where an acoustic model (.mdl) is needed; nnet3-am-init makes one from it");
  }
  Read(in, model.transitions);
  Read(in, model.nnet);
  ReadField<int32_t>(in, "<LeftContext>");  // Both follow from the network.
  ReadField<int32_t>(in, "<RightContext>");
  model.priors = ReadField<Vector>(in, "<Priors>");
}

void Write(Writer& out, const AcousticModel& model) {
  const Context context = ComputeContext(model.nnet);
  Write(out, model.transitions);
  Write(out, model.nnet);
  WriteField(out, "<LeftContext>", context.left);
  WriteField(out, "<RightContext>", context.right);
  WriteField(out, "<Priors>", model.priors);
}

AcousticModel ReadAcousticModel(const std::string& rxfilename) {
  auto model = ReadObject<AcousticModel>(rxfilename);
  WithContext(rxfilename, [&] { CheckFinite(model.nnet); });
  return model;
}

}  // namespace doppio
