#include "io/folders.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/tool.h"
#include "recognizer/folder/exports.h"
#include "recognizer/folder/model-folder.h"
#include "recognizer/onnx/onnx.h"

namespace doppio::nnet3bin {
namespace {

std::string OnnxOf(const std::string& model, int32_t factor) {
  std::optional<recognizer::ModelSettings> settings;
  if (io::IsFolder(model)) settings = recognizer::ReadModelSettings(model);
  if (factor == 0) factor = settings ? settings->frame_subsampling_factor : 1;
  Nnet nnet = settings ? recognizer::ReadModelOfFolder(model).nnet : ReadNnet(model);
  return WithContext(model, [&] { return recognizer::ToOnnx(std::move(nnet), factor, settings); });
}

}  // namespace

void Nnet3Export(CommandLine& cli) {
  cli.Usage(
      "Exports a model from nnet3-fit as a folder for Vosk or for Kaldi's online2 tools, or its network as an ONNX "
      "file.\nONNX also takes the .mdl or .raw file of any feed-forward network.",
      "nnet3-export exp/model vosk-model");
  std::string format;
  cli.Add(format, "format", "vosk, kaldi or onnx; by default vosk, or onnx if the destination ends in .onnx")
      .OneOf({"vosk", "kaldi", "onnx"});
  bool static_graph = false;
  cli.Add(static_graph, "static-graph", "For Vosk, write HCLG.fst, which is larger and takes no grammar at run time");
  int32_t factor = 0;
  cli.Add(factor, "frame-subsampling-factor",
          "For ONNX, input frames per output; 0 for a folder's own, and 1 for a file")
      .Between(0, 100);
  const auto [model, destination] = cli.Parse("model-dir", "destination");

  if (format == "onnx" || (format.empty() && destination.ends_with(".onnx"))) {
    io::WriteWholeFile(destination, OnnxOf(model, factor));
    return Log("Wrote the network to {}", destination);
  }
  if (factor != 0) Fail("--frame-subsampling-factor is for ONNX; a folder gets the model's own");
  if (format == "kaldi") {
    recognizer::WriteKaldiFolder(recognizer::ReadWholeModel(model), model, destination);
    return Log("Wrote a model for Kaldi to {0}; its decoder takes --config={0}/conf/online.conf", destination);
  }
  recognizer::WriteVoskFolder(recognizer::ReadWholeModel(model), model, destination, static_graph);
  Log("Wrote a model for Vosk to {}", destination);
}

}  // namespace doppio::nnet3bin
