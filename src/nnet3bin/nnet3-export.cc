#include "base/command-line.h"
#include "base/error.h"
#include "base/log.h"
#include "fit/export/export.h"

namespace doppio {

void Nnet3Export(CommandLine& cli) {
  cli.Usage(
      "Exports a model from nnet3-fit as a folder that Vosk loads, or its network as an ONNX file. ONNX also takes the "
      ".mdl or .raw\nfile of any feed-forward network.",
      "nnet3-export exp/model vosk-model");
  std::string format;
  cli.Add(format, "format", "vosk or onnx; by default onnx if the destination ends in .onnx").OneOf({"vosk", "onnx"});
  int32_t factor = 0;
  cli.Add(factor, "frame-subsampling-factor",
          "For ONNX, input frames per output; 0 for a folder's own, and 1 for a file")
      .Between(0, 100);
  const auto [model, destination] = cli.Parse("model-dir", "destination");

  if (format == "onnx" || (format.empty() && destination.ends_with(".onnx"))) {
    ExportOnnx(model, factor, destination);
    return Log("Wrote the network to {}", destination);
  }
  if (factor != 0) Fail("--frame-subsampling-factor is for ONNX; Vosk gets the model's own");
  ExportVosk(model, destination);
  Log("Wrote a model for Vosk to {}", destination);
}

}  // namespace doppio
