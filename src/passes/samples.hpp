// The one seam between the methods and the data.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unbraid/sample_source.hpp>
#include <unbraid/types.hpp>

#include "passes/blocks.hpp"
#include "passes/pass.hpp"
#include "passes/timeline.hpp"
#include "runtime/execution.hpp"

namespace unbraid {

/// Signals in memory, one a row.
using SignalRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class SampleStore;

/// A lazy view y = P · scale ⊙ (x − centre) of a source, cheap to copy. All of it is real: a
/// complex signal is two rows, real then imaginary. It follows the source's timeline.
class Samples {
 public:
  /// `source` and `execution` must outlive this and every view made from it.
  Samples(const SampleStream& source, Execution& execution);
  /// Takes a copy of `signals`.
  Samples(const SignalRows& signals, bool is_complex, Execution& execution, Timeline timeline = {});

  [[nodiscard]] Index size() const { return count_; }
  [[nodiscard]] Index rows() const;
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  /// Rows, or half of them if complex.
  [[nodiscard]] Index n_signals() const { return is_complex_ ? rows() / 2 : rows(); }
  /// Whether a pass costs a read or a round trip.
  [[nodiscard]] bool is_streamed() const;
  [[nodiscard]] Execution& execution() const { return *execution_; }
  /// The breaks and weights of these samples.
  [[nodiscard]] Timeline timeline() const;

  /// scale ⊙ (x − centre), one entry a row, worked out in double. Only on a source's first view.
  [[nodiscard]] Samples standardised(Eigen::VectorXd centre, Eigen::VectorXd scale) const;
  /// matrix · y. A real matrix acts on rows, a complex one on complex signals.
  [[nodiscard]] Samples projected(const Eigen::MatrixXd& matrix) const;
  [[nodiscard]] Samples projected(const Eigen::MatrixXcd& matrix) const;
  /// Has the source projected in double, for a matrix so ill-conditioned that float loses signal.
  [[nodiscard]] Samples precise() const;
  [[nodiscard]] Samples slice(Index first, Index count) const;

  /// The same samples, held as float32 if that is small; call it before many full passes.
  [[nodiscard]] Samples cached() const;
  /// About `count` samples, held in memory: runs of `run_length`, one at a random place in each
  /// equal part of the data. Single samples are drawn by their weights, and then have none. All
  /// samples where `count` reaches `size`.
  [[nodiscard]] Samples subsample(Index count, std::uint64_t seed, Index run_length = 1) const;
  /// All samples in memory: for a bounded subsample or slice.
  [[nodiscard]] SignalRows collect() const;

  /// The sums of a pass over all samples. They do not depend on the number of threads.
  /// A companion is a signal that goes with the samples (samples × columns). Tiles carry it as
  /// further rows, neither centred nor projected, and with no history.
  template <class Kind>
  [[nodiscard]] Eigen::VectorXd run(const typename Kind::Spec& spec,
                                    const SampleBlock& companion = {}) const {
    return sums(Kind(spec, rows() + rows_of(companion)), companion, [&](ByteWriter& recipe) {
      recipe.put(std::string(Kind::kName));
      recipe.put(spec);
    });
  }

  enum class Write { assign, subtract };
  /// Assigns y + offset to `out` or subtracts it, in the precision of `out`. `offset` has one entry
  /// a row, or none.
  void write(const OutputBlock& out, const Eigen::VectorXd& offset = {},
             Write mode = Write::assign) const;

 private:
  friend class TileWalk;
  friend struct Recipe;

  using Describe = std::function<void(ByteWriter&)>;
  [[nodiscard]] Eigen::VectorXd sums(const Pass& pass, const SampleBlock& companion,
                                     const Describe& describe) const;
  /// The samples at ascending `positions`, held in memory, with no timeline.
  [[nodiscard]] Samples picked(std::vector<Index> positions) const;

  Execution* execution_;
  bool is_complex_;
  Index first_ = 0;
  Index count_;
  // Held samples are levelled already.
  std::shared_ptr<const Timeline> timeline_;
  Index timeline_first_ = 0;

  // Samples [0, store size) come from the store, the others from the source. An empty projection
  // is the identity.
  const SampleStream* source_ = nullptr;
  Eigen::VectorXd centre_;
  Eigen::VectorXd scale_;
  Eigen::MatrixXd projection_;
  bool precise_ = false;
  std::shared_ptr<const SampleStore> store_;
  Index store_first_ = 0;
  Eigen::MatrixXd store_projection_;
};

/// The real matrix that acts on interleaved rows as `matrix` does on complex signals.
Eigen::MatrixXd as_real(const Eigen::MatrixXcd& matrix);

/// From the real moments E[a bᵀ] of interleaved rows: E[a bᴴ], and E[a bᵀ] of the complex signals.
Eigen::MatrixXcd hermitian_moments(const Eigen::MatrixXd& real_moments);
Eigen::MatrixXcd plain_moments(const Eigen::MatrixXd& real_moments);

}  // namespace unbraid
