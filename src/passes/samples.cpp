// Views of samples, and running passes on them.
#include "passes/samples.hpp"

#include "numeric/dense.hpp"
#include "passes/remote.hpp"
#include "passes/sample_store.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

Eigen::MatrixXd composed(const Eigen::MatrixXd& outer, const Eigen::MatrixXd& inner) {
  return inner.size() == 0 ? outer : multiply(outer, inner);
}

/// Every other row and column, from the given ones.
auto interleaved(const Eigen::MatrixXd& matrix, Index row, Index column) {
  return matrix(Eigen::seqN(row, matrix.rows() / 2, 2), Eigen::seqN(column, matrix.cols() / 2, 2));
}

}  // namespace

Samples::Samples(const SampleStream& source, Execution& execution)
    : execution_(&execution),
      is_complex_(source.is_complex()),
      count_(source.n_samples()),
      timeline_(timeline_of(source)),
      source_(&source),
      centre_(Eigen::VectorXd::Zero(source.n_channels() * (is_complex_ ? 2 : 1))),
      scale_(Eigen::VectorXd::Ones(centre_.size())) {}

Index Samples::rows() const {
  if (source_ != nullptr) return projection_.size() > 0 ? projection_.rows() : centre_.size();
  return store_projection_.size() > 0 ? store_projection_.rows() : store_->rows();
}

bool Samples::is_streamed() const { return source_ != nullptr && !source_->in_memory(); }

Samples Samples::standardised(Eigen::VectorXd centre, Eigen::VectorXd scale) const {
  Samples view = *this;
  view.centre_ = std::move(centre);
  view.scale_ = std::move(scale);
  return view;
}

Samples Samples::projected(const Eigen::MatrixXd& matrix) const {
  Samples view = *this;
  if (source_ != nullptr) view.projection_ = composed(matrix, projection_);
  if (store_) view.store_projection_ = composed(matrix, store_projection_);
  return view;
}

Samples Samples::projected(const Eigen::MatrixXcd& matrix) const {
  return projected(as_real(matrix));
}

Samples Samples::precise() const {
  Samples view = *this;
  view.precise_ = true;
  return view;
}

Samples Samples::slice(Index first, Index count) const {
  Samples view = *this;
  view.first_ += first;
  view.store_first_ += first;
  view.timeline_first_ += first;
  view.count_ = count;
  return view;
}

Timeline Samples::timeline() const {
  return timeline_->within(std::array{Span{timeline_first_, timeline_first_ + count_}});
}

Eigen::VectorXd Samples::sums(const Pass& pass, const SampleBlock& companion,
                              const Describe& describe) const {
  if (source_ != nullptr && source_->is_remote()) {
    return Recipe::send(*this, pass.shape(), describe, companion);
  }
  return TileWalk::sums(*this, pass, companion, {0, 0});
}

SignalRows Samples::collect() const {
  SignalRows signals(rows(), count_);
  write({signals.data(), SampleType::float32, count_, rows(), 1, count_});
  return signals;
}

Eigen::MatrixXd as_real(const Eigen::MatrixXcd& matrix) {
  Eigen::MatrixXd real(2 * matrix.rows(), 2 * matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      const Complex entry = matrix(i, j);
      real.block<2, 2>(2 * i, 2 * j) << entry.real(), -entry.imag(), entry.imag(), entry.real();
    }
  }
  return real;
}

Eigen::MatrixXcd hermitian_moments(const Eigen::MatrixXd& real_moments) {
  Eigen::MatrixXcd moments(real_moments.rows() / 2, real_moments.cols() / 2);
  moments.real() = interleaved(real_moments, 0, 0) + interleaved(real_moments, 1, 1);
  moments.imag() = interleaved(real_moments, 1, 0) - interleaved(real_moments, 0, 1);
  return moments;
}

Eigen::MatrixXcd plain_moments(const Eigen::MatrixXd& real_moments) {
  Eigen::MatrixXcd moments(real_moments.rows() / 2, real_moments.cols() / 2);
  moments.real() = interleaved(real_moments, 0, 0) - interleaved(real_moments, 1, 1);
  moments.imag() = interleaved(real_moments, 1, 0) + interleaved(real_moments, 0, 1);
  return moments;
}

}  // namespace unbraid
