#include "nnet3/model/acoustic-model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "io/file.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/plan/time-context.h"

namespace doppio::nnet3 {

int32_t AcousticModel::OutputDim() const { return nnet.OutputDim("output"); }

void AcousticModel::PrepareForSearch() {
  if (OutputDim() != transitions.NumPdfs()) {
    Fail("the network has {} outputs, but the transition model has {} pdfs", OutputDim(), transitions.NumPdfs());
  }
  CompileForInference(nnet);
}

void AcousticModel::SetPriors(const DoubleVector& counts, float floor) {
  if (std::ssize(counts) != OutputDim())
    Fail("there are {} counts, but the model has {} outputs", counts.size(), OutputDim());
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (!(total > 0) || !std::isfinite(total) || *std::min_element(counts.begin(), counts.end()) < 0) {
    Fail("the counts must be finite, not negative, and not all 0");
  }
  priors.clear();
  for (const double count : counts) priors.push_back(std::max(static_cast<float>(count / total), floor));
}

std::string Info(const AcousticModel& model) {
  const auto dim_of = [&](std::string_view name) {
    const Node* node = model.nnet.FindNode(name);
    return node != nullptr ? node->dim : -1;
  };
  std::string text = fmt::format("input-dim: {}\nivector-dim: {}\nnum-pdfs: {}\nprior-dimension: {}\n", dim_of("input"),
                                 dim_of("ivector"), dim_of("output"), model.priors.size());
  if (!model.priors.empty()) {
    const auto [least, most] = std::minmax_element(model.priors.begin(), model.priors.end());
    text += fmt::format("prior-sum: {:g}\nprior-min: {:g}\nprior-max: {:g}\n",
                        std::accumulate(model.priors.begin(), model.priors.end(), 0.0), *least, *most);
  }
  return text + "# Nnet info follows.\n" + Info(model.nnet);
}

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
  const TimeContext context = ComputeContext(model.nnet);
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

}  // namespace doppio::nnet3
