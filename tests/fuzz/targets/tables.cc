// Archives of plain values, script files, specifiers, ranges and audio.

#include "audio/noise/pack.h"
#include "audio/wave.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "io/general-matrix.h"
#include "io/script.h"
#include "io/specifier.h"
#include "support/data.h"

namespace doppio::testing {
namespace {

using Integers = std::vector<int32_t>;
using Pairs = std::vector<std::pair<int32_t, int32_t>>;

template <typename T>
void RunValues(std::string_view bytes) {
  for (const T& value : ReadArchive<T>(bytes)) {
    const std::string text = BytesOf(value, false);
    // Words may be any bytes, but a value that starts with these is refused as UTF-16.
    if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) CheckRewrite(value);
  }
}

// An archive, and a range.
void RunGeneralMatrices(std::string_view bytes) {
  const std::vector<std::string> parts = SplitParts(bytes, 2);
  for (GeneralMatrix& matrix : ReadArchive<GeneralMatrix>(parts[0])) {
    CheckRewrite(matrix);
    if (matrix.rows() > 1000 || matrix.cols() > 1000) continue;
    GeneralMatrix dense = matrix.ToDense();
    if (matrix.rows() > 0) CheckRewrite(matrix.SelectRows(Integers{matrix.rows() - 1, 0}));
    if (!parts[1].empty()) io::ApplyRange(parts[1], matrix);
    dense.Compress(static_cast<io::Compression>(1 + bytes.size() % 7));
    CheckRewrite(dense);
  }
}

void RunLookup(std::string_view bytes) {
  const MemoryFile file(bytes);
  for (const char* options : {"ark,p:", "ark,s,cs:", "ark,o:"}) {
    io::TableLookup<Vector> table(options + file.path());
    for (const char* key : {"a", "aa", "b"}) table.Find(key);
    table.Close();
  }
}

// The names are taken apart, but never opened.
void RunScript(std::string_view bytes) {
  for (const auto& [key, line] : io::ReadScript(MemoryFile(bytes).path(), bytes.size() % 2 == 0)) {
    Attempt([&line = line] { io::Rspecifier{line.file}; });
    Attempt([&line = line] { io::Wspecifier{line.file}; });
    io::IsTableSpecifier(line.file);
    const io::RangedName name = io::SplitRange(line.file);
    io::SplitOffset(name.rxfilename);
    Matrix matrix(5, 3);
    Vector vector(5);
    if (name.range.empty()) continue;
    Attempt([&] { io::ApplyRange(name.range, vector); });
    io::ApplyRange(name.range, matrix);
  }
}

void RunArchive(std::string_view bytes) {
  RunChosen(bytes, {RunGeneralMatrices, RunValues<Matrix>, RunValues<DoubleMatrix>, RunValues<Vector>,
                    RunValues<DoubleVector>, RunValues<int32_t>, RunValues<float>, RunValues<double>,
                    RunValues<Integers>, RunValues<std::vector<Integers>>, RunValues<Pairs>, RunValues<io::Posterior>,
                    RunValues<std::string>, RunValues<std::vector<std::string>>, RunLookup, RunScript});
}

Seeds ArchiveSeeds() {
  Seeds seeds;
  const Matrix matrix = GaussianMatrix(9, 2, 0);
  io::SparseMatrix sparse(5);
  for (const int32_t column : {1, 4}) {
    sparse.Add(0, 0.5F);
    sparse.Add(column, 1);
    sparse.EndRow();
  }
  AddArchives("a", GeneralMatrix(sparse), seeds);
  AddArchives("a", GeneralMatrix(matrix), seeds);
  for (const io::Compression method :
       {io::Compression::kSpeechFeature, io::Compression::kTwoByte, io::Compression::kOneByte}) {
    const std::string entry = "a " + BytesOf(GeneralMatrix(io::CompressedMatrix(matrix, method)), true);
    seeds.insert(seeds.end(), {fmt::format("a{}{}1:3,0:1", entry, kNextPart), "b" + entry, "c" + entry});
  }
  AddArchives("b", matrix, seeds);
  AddArchives("c", DoubleMatrix(2, 2, 0.1), seeds);
  AddArchives("d", Vector{1, -2.5F}, seeds);
  AddArchives("e", DoubleVector{1e-30, 2}, seeds);
  AddArchives("f", int32_t{-7}, seeds);
  AddArchives("g", 0.25F, seeds);
  AddArchives("h", 1e100, seeds);
  AddArchives("i", Integers{3, 1, 2}, seeds);
  AddArchives("j", std::vector<Integers>{{1, 2}, {}, {3}}, seeds);
  AddArchives("k", Pairs{{1, 2}, {3, 4}}, seeds);
  AddArchives("l", io::Posterior{{{1, 0.5F}, {2, 0.5F}}, {}}, seeds);
  AddArchives("m", std::string("speaker"), seeds);
  AddArchives("n", std::vector<std::string>{"two", "words"}, seeds);
  AddArchives("o", Vector{1, 2}, seeds);
  seeds.emplace_back("pa feats.ark:17[1:3,0:2]\nb gunzip -c b.gz |\nc my file.mat[0:4]\n");
  seeds.emplace_back("pa ark,s,cs,o,p,bg:-\nb ark,scp,t,f:a.ark,a.scp\nc scp,np,ns:feats.scp\n");
  return seeds;
}

void RunWaves(std::string_view bytes) {
  for (const audio::Wave& wave : ReadArchive<audio::Wave>(bytes)) {
    Require(wave.length() > 0 && wave.sample_rate > 0 && !DescribeNonFinite(wave.samples), "usable audio");
    Require(FromBytes<audio::Wave>(BytesOf(wave, true)).length() == wave.length(), "the same length when read again");
  }
}

void RunNoisePack(std::string_view bytes) {
  const MemoryFile file(bytes);
  audio::NoiseCounters counters;
  const std::unique_ptr<audio::NoiseSet> pack = audio::OpenNoisePack(file.path(), counters);
  for (int32_t i = 0; i < std::ssize(pack->keys()); ++i) {
    const std::unique_ptr<audio::Clip> clip = pack->OpenClip(i);
    audio::LoadSamples(*clip, 0, clip->length());
  }
}

void RunAudio(std::string_view bytes) { RunChosen(bytes, {RunWaves, RunNoisePack}); }

Seeds AudioSeeds() {
  const std::string mono = WavBytes(SpeechLikeSamples(16, 0), 8000);
  StringSink pack;  // As noise/pack.h describes it.
  Writer out(pack, true);
  out.WriteRaw(std::string("DoppioNoisePack\n\1\0\0\0\x40\x1F\0\0", 24) + "0123456789");
  const int64_t index = std::ssize(pack.bytes());
  out.WriteInt(2);
  WriteField(out, "hum", 2);
  WriteField(out, "hiss", 3);
  out.WriteRaw(&index, sizeof index);
  return {"aa " + mono + "b " + WavBytes(Matrix(2, 4, 100), 16000), "aa " + mono, "b" + pack.bytes()};
}

}  // namespace

const FuzzTarget kArchiveTarget{"archive", RunArchive, ArchiveSeeds};
const FuzzTarget kAudioTarget{"audio", RunAudio, AudioSeeds};

}  // namespace doppio::testing
