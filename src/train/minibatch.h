// The interface between the trainer and its objectives. A Minibatch is inputs with their supervision, and knows how to
// score the network's outputs against it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnet3/graph/nnet.h"
#include "nnet3/plan/request.h"
#include "train/example.h"

namespace doppio {

namespace nnet3 {
class Executor;
}

// An objective, which is maximized, summed over the frames of one output.
struct Score {
  std::string output;
  std::string_view measure;  // What logs call it, such as "log-likelihood".
  double objective = 0;
  double l2 = 0;  // A penalty on the output, which is logged apart.
  double weight = 0;

  // For each class, its weight and how much of that was classified correctly. Empty unless asked for.
  DoubleVector class_weights;
  DoubleVector class_correct;

  void Add(const Score& other);
};

// Adds each score to the total of its output.
void Accumulate(const std::vector<Score>& scores, std::vector<Score>& totals);

struct Evaluation {
  bool derivs = false;  // Whether to write the executor's output derivatives.
  bool accuracy = false;
  RandomStream random;
  Coins coins;
};

// Where the rows of an example's entry go in a time-major matrix.
struct RowLayout {
  explicit RowLayout(const NnetIo& io);

  std::vector<int32_t> times;
  int32_t sequences = 0;
  std::vector<int32_t> rows;        // For each of the entry's.
  std::vector<int32_t> last_times;  // Of each sequence. Sequences may end early, but not differ otherwise.

  // Dense, with zeros for padding. NaN or infinity is an Error.
  Matrix Arrange(const GeneralMatrix& features) const;
};

class Minibatch {
 public:
  explicit Minibatch(std::string name) : name_(std::move(name)) {}
  virtual ~Minibatch() = default;

  // For messages: "<file>: minibatch '<key>'".
  const std::string& name() const { return name_; }
  int32_t sequences() const { return sequences_; }

  // Which part it is of a minibatch that is split across ranks.
  const Shard& shard() const { return shard_; }
  void set_shard(const Shard& shard) { shard_ = shard; }

  // With no derivatives.
  const nnet3::Request& request() const { return request_; }

  // Prepares the executor for a request that was made from request(), and uploads the inputs.
  void Load(const nnet3::Request& request, nnet3::Executor& executor) const;

  // After the forward pass.
  virtual std::vector<Score> Evaluate(nnet3::Executor& executor, const Evaluation& evaluation) const = 0;

  // Whether the targets belong to particular frames, so that moving the input's frames would spoil them.
  virtual bool IsAlignedToFrames() const = 0;

  float LargestInput() const;

 protected:
  // Checks the entry against the network's input node.
  void AddInput(const NnetIo& io, const Nnet& nnet);

  // last_times has one element per sequence.
  void AddOutput(const std::string& name, std::vector<int32_t> times, const std::vector<int32_t>& last_times);

  // After all entries: pads every sequence with so many more frames. Entries of one frame stay as they are.
  void Lengthen(int32_t frames);

 private:
  void NoteEnds(const nnet3::Request::Io& io, const std::vector<int32_t>& last_times, int32_t nnet3::SequenceEnd::*end);

  std::string name_;
  int32_t sequences_ = 0;
  Shard shard_;
  nnet3::Request request_;
  std::vector<Matrix> inputs_;
  std::vector<nnet3::SequenceEnd> ends_;
};

class MinibatchReader {
 public:
  virtual ~MinibatchReader() = default;

  // Null at the end, where faults of the input as a whole are reported, such as that it had no examples. The minibatch
  // may refer to the reader.
  virtual std::unique_ptr<Minibatch> Next(const Nnet& nnet) = 0;
};

}  // namespace doppio
