#include "feat/copy-features.h"

#include <optional>

#include "base/log.h"
#include "feat/foreign-features.h"
#include "io/file.h"
#include "io/general-matrix.h"
#include "io/specifier.h"
#include "io/tally.h"

namespace doppio {
namespace {

// NaN cannot be compressed, but a plain copy lets it through so that it can be looked at.
GeneralMatrix Convert(const CopyFeaturesOptions& options, const std::string& name, Matrix frames) {
  if (options.compress) {
    return WithContext(name,
                       [&] { return CompressedMatrix(frames, static_cast<Compression>(options.compression_method)); });
  }
  if (const std::optional<std::string> fault = DescribeNonFinite(frames)) Warn("{}: found {}", name, *fault);
  return frames;
}

Matrix& FramesOf(Matrix& matrix) { return matrix; }
Matrix& FramesOf(HtkFeatures& features) { return features.frames; }
Matrix& FramesOf(SphinxFeatures& features) { return features.frames; }

template <typename Stored>
void Copy(const CopyFeaturesOptions& options, const std::string& input, const std::string& output) {
  if (!IsTableSpecifier(input) && !IsTableSpecifier(output)) {
    if (!options.write_num_frames.empty()) Fail("--write-num-frames needs tables, not single files");
    Stored stored;
    if constexpr (std::is_same_v<Stored, Matrix>) {
      stored = ReadMatrix(input);
    } else {
      ByteReader bytes = OpenInput(input);
      WithContext(bytes.name(), [&] { TableFormat<Stored>::ReadEntry(bytes, stored); });
      bytes.Close();
    }
    return WriteObject(output, Convert(options, input, std::move(FramesOf(stored))), options.binary);
  }
  TableReader<Stored> reader(input);
  TableWriter<GeneralMatrix> writer(output);
  std::optional<TableWriter<int32_t>> lengths;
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

void CopyFeaturesOptions::Declare(Flags& flags) {
  flags.Add(binary, "binary", "Write a single file in binary; a table has the option 't' for text");
  flags.Add(compress, "compress", "Write with lossy compression");
  flags
      .Add(compression_method, "compression-method",
           "1: as 2 above 8 frames, else 3; 2: one byte, for speech features; 3: two bytes; 4: two, for integers; "
           "5: one byte; 6: one, for 0..255; 7: one, for 0..1")
      .Between(1, 7);
  flags.Add(htk_in, "htk-in", "Read HTK's format");
  flags.Add(sphinx_in, "sphinx-in", "Read CMU Sphinx's format");
  flags.Add(write_num_frames, "write-num-frames", "Wspecifier for the length of each utterance");
}

void CopyFeatures(const CopyFeaturesOptions& options, const std::string& input, const std::string& output) {
  if (options.htk_in && options.sphinx_in) Fail("--htk-in and --sphinx-in cannot both be true");
  if (options.htk_in) return Copy<HtkFeatures>(options, input, output);
  if (options.sphinx_in) return Copy<SphinxFeatures>(options, input, output);
  Copy<Matrix>(options, input, output);
}

}  // namespace doppio
