#include "nnet3/model/chunked-network.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "base/error.h"
#include "base/integer-math.h"
#include "cudamatrix/device.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/model/carried-state.h"
#include "nnet3/plan/frames.h"
#include "nnet3/plan/time-context.h"

namespace doppio::nnet3 {
namespace {

constexpr int32_t kLongestWindow = 10000;
constexpr int32_t kNothing = std::numeric_limits<int32_t>::max();
constexpr int32_t kEverything = std::numeric_limits<int32_t>::min();

// Makes the requests of successive chunks. In each, time starts at the chunk's first output.
class ChunkSequence {
 public:
  // `keep_from` has, for each original node, the earliest time that the next chunk may read of it, or kNothing.
  ChunkSequence(const Nnet& carrying, const StreamingOptions& options, TimeContext context,
                std::vector<int32_t> keep_from)
      : nnet_(carrying),
        options_(options),
        context_(context),
        keep_from_(std::move(keep_from)),
        past_(keep_from_.size()) {}

  // Lowers `earliest_read` to the times of each node's past that this chunk reads.
  Request Next(std::vector<int32_t>& earliest_read) {
    Request request = NewFrames();
    for (size_t node = 0; node < past_.size(); ++node) {
      if (!past_[node].empty()) request.inputs.push_back({PastName(nnet_.nodes()[node].name), past_[node]});
    }
    FrameAnalysis frames(nnet_, request);
    frames.FindNeeded();
    for (int32_t node = 0; node < std::ssize(past_); ++node) {
      if (keep_from_[node] == kNothing || frames.InstancesOf(node).empty()) continue;
      const std::string& name = nnet_.nodes()[node].name;
      const int32_t past = nnet_.NodeIndex(PastName(name), Node::Kind::kInput);
      const std::vector<int32_t> read = frames.Needed(frames.InstancesOf(past)[0]);
      if (!read.empty()) earliest_read[node] = std::min(earliest_read[node], read.front());

      const auto supplied = std::find_if(request.inputs.begin(), request.inputs.end(),
                                         [&](const Request::Io& io) { return io.name == name; });
      const std::vector<int32_t> kept =
          Keep(node, supplied != request.inputs.end() ? supplied->times : frames.Needed(frames.InstancesOf(node)[0]));
      if (!kept.empty()) request.outputs.push_back({KeptName(name), kept});
    }
    return request;
  }

 private:
  Request NewFrames() {
    const int32_t size = options_.frames_per_chunk;
    const int32_t factor = options_.frame_subsampling_factor;
    const int32_t first = started_ ? context_.right : -context_.left - options_.extra_left_context;
    const int32_t end = size + context_.right;
    Request request{.inputs = {{"input", Times(first, end - first)}},
                    .outputs = {{"output", Times(0, size / factor, factor)}}};
    if (const Node* node = nnet_.FindNode("ivector"); node != nullptr && node->kind == Node::Kind::kInput) {
      const int32_t from = started_ ? RoundUp(first, size) : first - FloorMod(first, size);
      request.inputs.push_back({"ivector", Times(from, CeilDiv(end - from, size), size)});
    }
    started_ = true;
    return request;
  }

  // The times to hand on, of the past and of the new ones. They become the past, in the next chunk's time.
  std::vector<int32_t> Keep(int32_t node, const std::vector<int32_t>& fresh) {
    std::set<int32_t> all(past_[node].begin(), past_[node].end());
    all.insert(fresh.begin(), fresh.end());
    std::vector<int32_t> kept;
    past_[node].clear();
    for (const int32_t t : all) {
      if (t - options_.frames_per_chunk < keep_from_[node]) continue;
      kept.push_back(t);
      past_[node].push_back(t - options_.frames_per_chunk);
    }
    return kept;
  }

  const Nnet& nnet_;
  StreamingOptions options_;
  TimeContext context_;
  std::vector<int32_t> keep_from_;
  std::vector<std::vector<int32_t>> past_;
  bool started_ = false;
};

// After this many chunks, nothing but a recurrence remembers the start of the utterance.
int32_t ChunksToSettle(const Nnet& nnet, int32_t chunk_frames) {
  int64_t memory = nnet.reach();
  for (int32_t node = 0; node < std::ssize(nnet.nodes()); ++node) {
    const std::optional<InputPattern::Window>& window = nnet.PatternOf(node).window;
    if (!window) continue;
    if (window->first < -kLongestWindow) {
      Fail("{} reads the whole utterance or more than {} frames back, so it cannot run chunk after chunk",
           Describe(nnet.nodes()[node]), kLongestWindow);
    }
    memory -= window->first;
  }
  return static_cast<int32_t>(memory / chunk_frames) + 3;
}

// A window may need more frames than its context says. The error is clearest in terms of the original network.
void CheckFirstChunk(const Nnet& nnet, const StreamingOptions& options, TimeContext context) {
  std::vector<int32_t> none;
  ChunkSequence(nnet, options, context, {}).Next(none);
}

std::vector<bool> Carried(const std::vector<int32_t>& keep_from) {
  std::vector<bool> carried;
  carried.reserve(keep_from.size());
  for (const int32_t t : keep_from) carried.push_back(t != kNothing);
  return carried;
}

}  // namespace

ChunkedNetwork::ChunkedNetwork(const Nnet& nnet, const StreamingOptions& options) {
  StreamingOptions rounded = options;
  const int32_t size = rounded.frames_per_chunk =
      RoundedChunk(options.frames_per_chunk, options.frame_subsampling_factor, nnet);
  const TimeContext context = ComputeContext(nnet);
  const int32_t settled = ChunksToSettle(nnet, size);

  CheckFirstChunk(nnet, rounded, context);

  // A dry run that keeps everything shows what is ever read again.
  std::vector<int32_t> everything;
  for (const Node& node : nnet.nodes()) {
    everything.push_back(node.kind == Node::Kind::kInput || node.kind == Node::Kind::kComponent ? kEverything
                                                                                                : kNothing);
  }
  std::vector<int32_t> earliest_read(everything.size(), kNothing);
  nnet_ = WithCarriedState(nnet, Carried(everything), size);
  ChunkSequence dry_run(nnet_, rounded, context, everything);
  for (int32_t chunk = 0; chunk < settled; ++chunk) dry_run.Next(earliest_read);

  nnet_ = WithCarriedState(nnet, Carried(earliest_read), size);
  frozen_.emplace(nnet_, nnet);
  ChunkSequence sequence(nnet_, rounded, context, earliest_read);
  for (Request next = sequence.Next(earliest_read); steps_.empty() || next != steps_.back();
       next = sequence.Next(earliest_read)) {
    if (std::ssize(steps_) > 2 * int64_t{settled}) Fail("the frames that each chunk needs never settle into a pattern");
    steps_.push_back(next);
  }
}

void ChunkedNetwork::Load(const Chunk& chunk, int32_t sequence, const Executor& executor) {
  const auto& [state, frames, ivector] = chunk;
  size_t next_kept = 0;
  for (const Request::Io& io : executor.request().inputs) {
    const CuSubMatrix input = executor.Input(io.name);
    const bool features = io.name == "input";
    const bool carried = !features && io.name != "ivector";
    next_kept += carried ? 1 : 0;
    if (input.empty()) continue;
    if (carried) {
      Copy((*state->kept)[next_kept - 1].View(), input.Sequences(sequence, 1));
      continue;
    }
    const Shape given{features ? frames->rows() : input.frames(), 1,
                      features ? frames->cols() : static_cast<int32_t>(ivector.size())};
    if (given.frames != input.frames() || given.cols != input.cols()) {
      Fail("'{}' is {} x {}, but this chunk takes {} x {}", io.name, given.frames, given.cols, input.frames(),
           input.cols());
    }
    Upload({features ? frames->data() : ivector.data(), given, features ? given.cols : 0, given.cols},
           input.Sequences(sequence, 1));
  }
}

void ChunkedNetwork::Keep(const Executor& executor, int32_t sequence, State& state) {
  const std::vector<Request::Io>& outputs = executor.request().outputs;
  std::vector<CuMatrix>& kept = *state.kept;
  kept.resize(std::max(kept.size(), outputs.size() - 1));
  for (size_t i = 1; i < outputs.size(); ++i) {
    const ConstCuSubMatrix output = executor.Output(outputs[i].name).Sequences(sequence, 1);
    Copy(output, kept[i - 1].Resize(output.shape()));
  }
}

ConstCuSubMatrix ChunkedNetwork::Advance(Executor& executor, std::span<const Chunk> chunks) const {
  const auto sequences = static_cast<int32_t>(chunks.size());
  // A GPU gets few shapes, at the price of idle sequences, which touch no other.
  const auto room = static_cast<int32_t>(ActiveGpu() != nullptr ? std::bit_ceil(chunks.size()) : chunks.size());
  executor.Prepare(steps_[chunks[0].state->step], room);
  for (const Chunk& chunk : chunks) {
    if (!chunk.state->kept) chunk.state->kept = spare_.Take();
  }
  cudamatrix::Strands strands;
  for (int32_t n = 0; n < sequences; ++n) strands.Run(n, [&] { Load(chunks[n], n, executor); });
  strands.Join();
  executor.Forward();
  for (int32_t n = 0; n < sequences; ++n) strands.Run(n, [&] { Keep(executor, n, *chunks[n].state); });
  for (const Chunk& chunk : chunks) chunk.state->step = std::min(chunk.state->step + 1, steps_.size() - 1);
  return executor.Output("output").Sequences(0, sequences);
}

}  // namespace doppio::nnet3
