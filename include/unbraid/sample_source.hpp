// Where samples come from: a matrix in memory, a file, or other machines.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unbraid/types.hpp>
#include <utility>
#include <vector>

namespace unbraid {

enum class SampleType { float32, float64, complex64, complex128 };

template <SampleScalar Scalar>
inline constexpr SampleType kSampleType = std::same_as<Scalar, float>     ? SampleType::float32
                                          : std::same_as<Scalar, double>  ? SampleType::float64
                                          : std::same_as<Scalar, Complex> ? SampleType::complex128
                                                                          : SampleType::complex64;

/// Samples × channels in memory. Strides count elements and may be negative.
template <class Memory>
struct StridedBlock {
  Memory* data = nullptr;
  SampleType type = SampleType::float64;
  Index n_samples = 0;
  Index n_channels = 0;
  Index sample_stride = 0;
  Index channel_stride = 0;
  /// Keeps `data` alive. Empty when the memory outlives the block anyway.
  std::shared_ptr<const void> owner = {};

  /// Refers to a matrix, map or block, which must outlive the result.
  template <class Dense>
  static StridedBlock view(Dense& x) {
    return {x.data(),     kSampleType<typename Dense::Scalar>, x.rows(), x.cols(), x.rowStride(),
            x.colStride()};
  }

  /// Takes over a matrix.
  template <class Plain>
  static StridedBlock owning(Plain x) {
    auto kept = std::make_shared<Plain>(std::move(x));
    StridedBlock block = view(*kept);
    block.owner = std::move(kept);
    return block;
  }
};
using SampleBlock = StridedBlock<const void>;
using OutputBlock = StridedBlock<void>;

/// `count` samples of `block` from `first` on, in the same memory.
SampleBlock slice(const SampleBlock& block, Index first, Index count);

/// One pass over samples [first, first + count), for a source that sums on other machines.
struct RemotePass {
  /// What to compute, for `run_remote_pass` of the same build of unbraid.
  std::string recipe;
  Index first = 0;
  Index count = 0;
  /// How many earlier samples each chunk needs (lags, filters).
  Index history = 0;
  /// A signal that goes with the samples (count × columns), or empty. Cut it like the chunks.
  SampleBlock companion = {};
};

/// The sums of one chunk of a RemotePass; add them up over the chunks, in order.
/// `chunk` holds samples from `first - n_earlier` on, where n_earlier is `history`, or less where
/// the pass starts. `companion` holds that signal from `first` on.
std::vector<double> run_remote_pass(const std::string& recipe, const SampleBlock& chunk,
                                    Index first, Index n_earlier, const SampleBlock& companion = {},
                                    int n_threads = 1);

/// The part of a sample source that does not depend on real or complex.
/// It is called only from the thread that called unbraid.
class SampleStream {
 public:
  virtual ~SampleStream() = default;

  [[nodiscard]] virtual Index n_samples() const = 0;
  [[nodiscard]] virtual Index n_channels() const = 0;
  [[nodiscard]] virtual bool is_complex() const = 0;

  /// Samples [first, first + count) of every channel.
  [[nodiscard]] virtual SampleBlock read(Index first, Index count) const = 0;

  /// The samples at ascending `positions`. By default they are picked from `read`.
  [[nodiscard]] virtual SampleBlock gather(std::span<const Index> positions) const;

  /// Whether `read` only points into memory, so that a read of any length is free.
  [[nodiscard]] virtual bool in_memory() const { return false; }

  /// Whether the samples lie on other machines. Passes then go to `reduce`.
  [[nodiscard]] virtual bool is_remote() const { return false; }

  /// The sum of `run_remote_pass` over the chunks. Called only where `is_remote`.
  [[nodiscard]] virtual std::vector<double> reduce(const RemotePass& pass) const;
};

/// Derive from this, with `n_samples`, `n_channels` and `read`, to fit data from anywhere.
template <class Scalar>
class BasicSampleSource : public SampleStream {
 public:
  [[nodiscard]] bool is_complex() const final { return kIsComplex<Scalar>; }
};
using SampleSource = BasicSampleSource<double>;
using ComplexSampleSource = BasicSampleSource<Complex>;

/// A block in memory as a source.
template <class Scalar>
class MemorySource final : public BasicSampleSource<Scalar> {
 public:
  explicit MemorySource(SampleBlock block) : block_(std::move(block)) {}

  [[nodiscard]] Index n_samples() const override { return block_.n_samples; }
  [[nodiscard]] Index n_channels() const override { return block_.n_channels; }
  [[nodiscard]] bool in_memory() const override { return true; }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    return slice(block_, first, count);
  }

 private:
  SampleBlock block_;
};

/// Any Eigen matrix as a source. Matrices, maps and blocks are not copied; an expression is.
template <class Derived>
MemorySource<Wide<typename Derived::Scalar>> as_source(const Eigen::DenseBase<Derived>& x) {
  using Source = MemorySource<Wide<typename Derived::Scalar>>;
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return Source(SampleBlock::view(x.derived()));
  } else {
    return Source(SampleBlock::owning(typename Derived::PlainObject(x.derived())));
  }
}

}  // namespace unbraid
