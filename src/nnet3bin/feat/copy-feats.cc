#include <cstdint>
#include <optional>
#include <string>

#include "feat/foreign-features.h"
#include "io/general-matrix.h"
#include "io/specifier.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {
namespace {

struct CopyFeaturesOptions {
  bool binary = true;
  bool compress = false;
  int32_t compression_method = 1;
  bool htk_in = false;
  bool sphinx_in = false;
  std::string write_num_frames;
};

// NaN cannot be compressed, but a plain copy lets it through so that it can be looked at.
GeneralMatrix Convert(const CopyFeaturesOptions& options, const std::string& name, Matrix frames) {
  if (options.compress) {
    return WithContext(
        name, [&] { return io::CompressedMatrix(frames, static_cast<io::Compression>(options.compression_method)); });
  }
  if (const std::optional<std::string> fault = DescribeNonFinite(frames)) Warn("{}: found {}", name, *fault);
  return frames;
}

Matrix& FramesOf(Matrix& matrix) { return matrix; }
Matrix& FramesOf(feat::HtkFeatures& features) { return features.frames; }
Matrix& FramesOf(feat::SphinxFeatures& features) { return features.frames; }

template <typename Stored>
void CopyFeatures(const CopyFeaturesOptions& options, const std::string& input, const std::string& output) {
  if (!io::IsTableSpecifier(input) && !io::IsTableSpecifier(output)) {
    if (!options.write_num_frames.empty()) Fail("--write-num-frames needs tables, not single files");
    Stored stored;
    if constexpr (std::is_same_v<Stored, Matrix>) {
      stored = ReadMatrix(input);
    } else {
      ByteReader bytes = OpenInput(input);
      WithContext(bytes.name(), [&] { io::TableFormat<Stored>::ReadEntry(bytes, stored); });
      bytes.Close();
    }
    return WriteObject(output, Convert(options, input, std::move(FramesOf(stored))), options.binary);
  }
  io::TableReader<Stored> reader(input);
  io::TableWriter<GeneralMatrix> writer(output);
  std::optional<io::TableWriter<int32_t>> lengths;
  if (!options.write_num_frames.empty()) lengths.emplace(options.write_num_frames);
  Tally tally(input);
  for (auto& [key, stored] : reader) {
    if (lengths) lengths->Write(key, FramesOf(stored).rows());
    writer.Write(key, Convert(options, fmt::format("{}: key '{}'", reader.origin(), key), std::move(FramesOf(stored))));
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
  if (lengths) lengths->Commit();
}

}  // namespace

void CopyFeats(CommandLine& cli) {
  cli.Usage("Copies a table of features or a single matrix, and can change the form.",
            "copy-feats --compress=true ark:- ark,scp:feats.ark,feats.scp");
  CopyFeaturesOptions options;
  cli.Add(options.binary, "binary", "Write a single file in binary; a table has the option 't' for text");
  cli.Add(options.compress, "compress", "Write with lossy compression");
  cli.Add(options.compression_method, "compression-method",
          "1: as 2 above 8 frames, else 3; 2: one byte, for speech features; 3: two bytes; 4: two, for integers; "
          "5: one byte; 6: one, for 0..255; 7: one, for 0..1")
      .Between(1, 7);
  cli.Add(options.htk_in, "htk-in", "Read HTK's format");
  cli.Add(options.sphinx_in, "sphinx-in", "Read CMU Sphinx's format");
  cli.Add(options.write_num_frames, "write-num-frames", "Wspecifier for the length of each utterance");
  const auto [input, output] = cli.Parse("features-rspecifier-or-file", "features-wspecifier-or-file");

  if (options.htk_in && options.sphinx_in) Fail("--htk-in and --sphinx-in cannot both be true");
  if (options.htk_in) return CopyFeatures<feat::HtkFeatures>(options, input, output);
  if (options.sphinx_in) return CopyFeatures<feat::SphinxFeatures>(options, input, output);
  CopyFeatures<Matrix>(options, input, output);
}

}  // namespace doppio::nnet3bin
